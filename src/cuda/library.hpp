// Shared libraries opened at run time, so that one build works with or without them.
#pragma once

#include <string>
#include <vector>

#include "shoal/error.hpp"

namespace shoal::detail::cuda {

/// Stays open for the life of the process.
class library {
 public:
  /// Opens the first of `files` that is found: in SHOAL_CUDA_LIBRARY_PATH, on the system's search
  /// path, in a CUDA toolkit, or among pip's NVIDIA packages. Throws if none is.
  explicit library(const std::vector<std::string>& files);

  void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
  std::string file_;
};

template <class Function>
struct entry_point {
  entry_point(const library& from, const char* exported)
      : call(reinterpret_cast<Function*>(from.symbol(exported))), name(exported) {}

  Function* call;
  const char* name;
};

}  // namespace shoal::detail::cuda

// Declares a member that calls `function` in the enclosing class's `from`. The second level lets
// cuda.h turn a name into its versioned one, such as cuMemcpyHtoDAsync_v2, before it is quoted.
#define SHOAL_ENTRY_POINT(member, function) SHOAL_VERSIONED_ENTRY_POINT(member, function)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_VERSIONED_ENTRY_POINT(member, function) \
  checked<decltype(function)> member {                \
    { from, #function }                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
