// The kernels that a job runs, in order. Working this out needs no GPU.
#pragma once

#include <limits>
#include <optional>

#include "cuda/kernel_spec.hpp"

namespace shoal::detail::cuda {

inline constexpr index_t most_blocks = std::numeric_limits<int>::max();

/// Of a plan or a kernel_spec.
template <class Launch>
index_t blocks_for(index_t items, const Launch& shape) {
  return ceil_div(items, shape.threads / shape.lanes);
}

class schedule {
 public:
  /// `in_registers` is the job's plan for that kernel, if it has one.
  schedule(const job& original, const device_limits& device,
           const std::optional<plan>& in_registers);

  /// A job as the kernels take it: cut into chunks, and mirrored if the plan says so.
  job adapted(job work) const;

  std::optional<kernel_spec> fast;     ///< In registers.
  std::optional<kernel_spec> general;  ///< In a workspace: everything, or what `fast` left pending.
  std::optional<kernel_spec> merge;    ///< When there are several chunks.
  workspace_plan memory{};             ///< For `general`.
  index_t items = 0;

 private:
  index_t most_chunk_width_;
  bool mirrored_ = false;
};

/// Whether two jobs agree in all that a route, a plan or a schedule may depend on. That leaves out
/// rcond, and all of an address but its alignment.
bool are_alike(const job& one, const job& other);

}  // namespace shoal::detail::cuda
