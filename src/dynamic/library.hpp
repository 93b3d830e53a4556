// Shared libraries opened at run time, so that one build works with or without them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shoal/error.hpp"

namespace shoal::detail {

/// Stays open for the life of the process.
class library {
 public:
  /// Opens the first of `files` that is found after one of the prefixes in `folders`; the empty
  /// one leaves the search to the dynamic linker. If none is, throws with the advice.
  library(const std::vector<std::string>& files, const std::vector<std::string>& folders,
          const std::string& advice);

  void* symbol(const std::string& name) const;

 private:
  void* handle_ = nullptr;
  std::string file_;
};

/// The one attempt of a process to load an Api, whose constructor throws if it cannot.
template <class Api>
struct load_attempt {
  std::optional<Api> api;
  std::string failure;

  static const load_attempt& once() {
    // Never destroyed: objects with static lifetime may still need the library at exit.
    static const load_attempt* const attempt = new load_attempt;
    return *attempt;
  }

 private:
  load_attempt() {
    try {
      api.emplace();
    } catch (const error& e) {
      failure = e.what();
    }
  }
};

}  // namespace shoal::detail
