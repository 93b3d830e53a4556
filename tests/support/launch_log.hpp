// A runner that runs nothing, to show without a GPU what a call would launch and allocate.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "cuda/compiler.hpp"
#include "cuda/kernel_spec.hpp"
#include "support/assembler_report.hpp"

namespace shoal::testing {

inline int local_bytes_of(const detail::cuda::kernel_spec& spec, int architecture) {
  return local_bytes(detail::cuda::compile(spec.source(), architecture).log);
}

template <class Base = detail::staged::runner>
struct launch_log : Base {
  std::vector<detail::cuda::kernel_spec> launches;
  std::set<detail::cuda::kernel_spec> kernels;
  index_t allocated_bytes = 0, live_bytes = 0, most_live_bytes = 0;
  /// The most of any launch. `most_bytes` is the global memory that it may hold.
  index_t most_bytes = 0, most_group_bytes = 0, most_parts = 0, most_threads = 0;

  void launch(const detail::staged::any_step& work, index_t tasks) override {
    launches.push_back(detail::cuda::step_kernel(work));
    kernels.insert(launches.back());
    const bool works_in_memory = work.needs_workspace() && work.group_bytes > 0;
    const index_t workspace_bytes = works_in_memory ? work.most_workspace_bytes : 0;
    most_bytes = std::max(most_bytes,
                          std::min(workspace_bytes, detail::unbounded - live_bytes) + live_bytes);
    most_group_bytes = std::max(most_group_bytes, work.group_bytes);
    most_parts = std::max(most_parts, work.parts);
    most_threads = std::max(most_threads, tasks * work.lanes);
  }
  std::shared_ptr<void> allocate(index_t bytes) override {
    allocated_bytes += bytes;
    live_bytes += bytes;
    most_live_bytes = std::max(most_live_bytes, live_bytes);
    return {nullptr, [this, bytes](void* /*none*/) { live_bytes -= bytes; }};
  }
  void clear(void* /*data*/, index_t /*bytes*/) override {}

  void expect_in_registers(int architecture) const {
    for (const auto& spec : kernels)
      EXPECT_LE(local_bytes_of(spec, architecture), most_local_bytes) << spec.source();
  }
};

}  // namespace shoal::testing
