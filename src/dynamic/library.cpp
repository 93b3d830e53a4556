#include "dynamic/library.hpp"

#include <dlfcn.h>

namespace shoal::detail {

library::library(const std::vector<std::string>& files, const std::vector<std::string>& folders,
                 const std::string& advice) {
  std::string tried;
  for (const std::string& file : files) {
    for (const std::string& folder : folders) {
      file_ = folder + file;
      handle_ = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    tried += (tried.empty() ? "" : " or ") + file;
  }
  throw error(tried + " could not be loaded (" + advice + ")");
}

void* library::symbol(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) throw error(file_ + " lacks " + name);
  return address;
}

}  // namespace shoal::detail
