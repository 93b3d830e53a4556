#include "cuda/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <vector>

#include "cuda/compiler.hpp"
#include "reference/scoped_setting.hpp"
#include "reference/temporary_folder.hpp"

namespace shoal::testing {
namespace {

namespace fs = std::filesystem;
using namespace detail::cuda;

class kernel_cache : public ::testing::Test {
 protected:
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder.path()), {}}; }

  reference::temporary_folder folder;
  reference::scoped_setting setting{"SHOAL_CACHE_DIR", folder.path()};
  const std::string source = "extern \"C\" __global__ void k(int* p) { *p = 1; }";
};

TEST_F(kernel_cache, serves_a_second_request_from_disk) {
  const std::string image = cached_image(source, 90);
  const std::string key = compiler_identity(90) + source;
  EXPECT_EQ(disk_cache().find(key), image);
  disk_cache().keep(key, "planted");
  EXPECT_EQ(cached_image(source, 90), "planted");
}

TEST_F(kernel_cache, keeps_sources_and_architectures_apart) {
  cached_image(source, 90);
  cached_image(source, 80);
  cached_image(source + " ", 90);
  EXPECT_EQ(files().size(), 3U);
}

TEST_F(kernel_cache, that_is_damaged_costs_a_compile_and_is_mended) {
  const std::string image = cached_image(source, 90);
  const fs::path file = files().at(0);
  const auto size = fs::file_size(file);
  for (const auto cut : {std::uintmax_t{0}, size / 2, size + 9}) {
    fs::resize_file(file, cut);
    EXPECT_EQ(cached_image(source, 90), image);
    EXPECT_EQ(fs::file_size(file), size);
  }
  std::fstream(file, std::ios::in | std::ios::out).seekp(-100, std::ios::end) << "damage";
  EXPECT_EQ(cached_image(source, 90), image);
}

TEST_F(kernel_cache, that_cannot_be_written_or_is_turned_off_costs_a_compile) {
  const std::string image = compile(source, 90).image;
  std::ofstream(folder.path() + "/file") << "not a folder";
  for (const std::string& path : {folder.path() + "/file/cache", std::string()}) {
    const reference::scoped_setting elsewhere("SHOAL_CACHE_DIR", path);
    EXPECT_EQ(cached_image(source, 90), image);
  }
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(kernel_cache, that_is_cold_serves_two_processes_at_once) {
  std::vector<std::pair<std::string, std::string>> kernels;
  for (const std::string more : {"", " __global__ void l() {}", " __global__ void m() {}"}) {
    kernels.emplace_back(source + more, compile(source + more, 90).image);
  }
  const auto serves_all = [&] {
    return std::ranges::all_of(kernels, [](const auto& kernel) {
      return cached_image(kernel.first, 90) == kernel.second;
    });
  };
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(120);
    _exit(serves_all() ? 0 : 1);
  }
  EXPECT_TRUE(serves_all());
  int outcome = -1;
  waitpid(child, &outcome, 0);
  EXPECT_EQ(outcome, 0);
  EXPECT_EQ(files().size(), kernels.size());
  for (const auto& [text, image] : kernels) {
    EXPECT_EQ(disk_cache().find(compiler_identity(90) + text), image);
  }
}

TEST_F(kernel_cache, is_never_seen_half_written) {
  const std::string image(1 << 18, 'x');
  disk_cache().keep("key", image);
  std::vector<std::jthread> users(4);
  for (std::jthread& user : users) {
    user = std::jthread([&] {
      for (int i = 0; i < 20; ++i) {
        disk_cache().keep("key", image);
        EXPECT_TRUE(disk_cache().find("key") == image);
      }
    });
  }
  users.clear();
  EXPECT_EQ(files().size(), 1U);
}

}  // namespace
}  // namespace shoal::testing
