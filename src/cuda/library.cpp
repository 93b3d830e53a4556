#include "cuda/library.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <sstream>

#include "cuda/driver.hpp"

namespace shoal::detail::cuda {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void append_matches(std::vector<std::string>& folders, const std::string& pattern) {
  glob_t found{};
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      folders.push_back(std::string(path) + "/");
    }
  }
  globfree(&found);
}

/// Prefixes for a file name. The empty one leaves the search to the dynamic linker.
std::vector<std::string> search_folders() {
  std::vector<std::string> folders;
  std::istringstream chosen(environment("SHOAL_CUDA_LIBRARY_PATH"));
  for (std::string folder; std::getline(chosen, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder + "/");
  }
  folders.emplace_back();
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable); !root.empty()) folders.push_back(root + "/lib64/");
  }
  folders.emplace_back(SHOAL_TOOLKIT_LIBRARIES "/");
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (const auto& prefix : {environment("VIRTUAL_ENV"), environment("CONDA_PREFIX")}) {
    if (!prefix.empty())
      append_matches(folders, prefix + "/lib/python*/site-packages/nvidia/*/lib");
  }
  // As part of the Python package, this code lies in a folder beside pip's copies.
  if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&search_folders), &self) != 0) {
    append_matches(folders,
                   std::filesystem::path(self.dli_fname).parent_path() / "../nvidia/*/lib");
  }
  return folders;
}

}  // namespace

library open_library(const std::vector<std::string>& files) {
  return {files, search_folders(), "add its folder to SHOAL_CUDA_LIBRARY_PATH"};
}

std::vector<std::string> usable_versions(const std::string& stem, int behind) {
  int newest = CUDA_VERSION;
  if (const driver_api* api = driver_if_usable()) api->version(&newest);
  std::vector<std::string> files;
  for (int major = std::max(newest / 1000, 12); major >= 12; --major) {
    files.push_back(stem + std::to_string(major - behind));
  }
  return files;
}

}  // namespace shoal::detail::cuda
