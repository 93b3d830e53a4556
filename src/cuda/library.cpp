#include "cuda/library.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <cstdlib>
#include <span>
#include <sstream>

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
  return folders;
}

}  // namespace

library::library(const std::vector<std::string>& files) {
  const auto folders = search_folders();
  std::string tried;
  for (const std::string& file : files) {
    for (const std::string& folder : folders) {
      file_ = folder + file;
      handle_ = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    tried += (tried.empty() ? "" : " or ") + file;
  }
  throw error(tried + " could not be loaded (add its folder to SHOAL_CUDA_LIBRARY_PATH)");
}

void* library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw error(file_ + " is too old: it lacks " + name);
  return address;
}

}  // namespace shoal::detail::cuda
