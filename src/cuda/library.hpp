// NVIDIA's libraries, and their functions.
#pragma once

#include "dynamic/library.hpp"

namespace shoal::detail::cuda {

/// Looks in SHOAL_CUDA_LIBRARY_PATH, on the system's search path, in a CUDA toolkit, and among
/// pip's NVIDIA packages.
library open_library(const std::vector<std::string>& files);

/// `stem` + N for each major version N of CUDA that the driver runs, newest first and down to 12,
/// the first with C++20. A library's own number may be `behind` CUDA's.
std::vector<std::string> usable_versions(const std::string& stem, int behind = 0);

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
