#pragma once

#include <stdexcept>

namespace shoal {

/// The one exception that Shoal throws: for a wrong argument, or a failed CUDA call. A problem that
/// cannot be solved is not an error; it gets a `status`.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace shoal
