// The kernels that a job runs, in order. Working this out needs no GPU.
#pragma once

#include <optional>

#include "cuda/kernel_spec.hpp"

namespace shoal::detail::cuda {

struct schedule {
  /// `in_registers` is the job's plan for that kernel, if it has one.
  schedule(const job& original, const device_limits& device,
           const std::optional<plan>& in_registers);

  job work;                            ///< Cut into chunks, and mirrored if the plan says so.
  std::optional<kernel_spec> fast;     ///< In registers.
  std::optional<kernel_spec> general;  ///< In a workspace: everything, or what `fast` left pending.
  std::optional<kernel_spec> merge;    ///< When there are several chunks.
  workspace_plan memory{};             ///< For `general`.
};

class context_scope;
class modules;

/// Compiles and loads a schedule's kernels, then queues them unless `where` only prepares.
void run(const context_scope& scope, modules& loaded, const schedule& steps, executor where);

/// The same for the job's best schedule.
void run_directly(const context_scope& scope, const job& work, executor where);

}  // namespace shoal::detail::cuda
