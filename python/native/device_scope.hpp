// Directs calls on a default stream, which names no device, to the GPU that holds the arrays.
#pragma once

#include <cstdint>

#include "shoal/executor.hpp"

#ifdef SHOAL_HAS_CUDA
#include <optional>

#include "cuda/context.hpp"
#endif

namespace shoal::python {

using stream_handle = std::uintptr_t;

class device_scope {
 public:
  /// `device` is a CUDA ordinal, or negative for the host.
  device_scope(int device, std::uintptr_t stream);

  executor where() const { return where_; }

 private:
  executor where_ = cpu{};
#ifdef SHOAL_HAS_CUDA
  std::optional<detail::cuda::context_scope> context_;
#endif
};

}  // namespace shoal::python
