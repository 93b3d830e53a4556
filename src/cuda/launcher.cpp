#include "cuda/launcher.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "cuda/scratch.hpp"

namespace shoal::detail::cuda {

launcher::launcher(const context_scope& scope, modules& loaded, const schedule& steps)
    : steps_(steps) {
  if (steps.fast && steps.general) {
    std::tie(fast_, general_) = loaded.functions(scope, *steps.fast, *steps.general);
  } else if (steps.fast) {
    fast_ = loaded.function(*steps.fast);
  } else if (steps.general) {
    general_ = loaded.function(*steps.general);
  }
  if (steps.merge) merge_ = loaded.function(*steps.merge);
  if (steps.general) general_blocks_ = resident_blocks(loaded.device());
}

void launcher::run(const context_scope& scope, const job& work, executor where) const {
  if (where.prepares_only()) return;
  const gpu device = where.device();
  arguments args = steps_.adapted(work).args;
  status* statuses = args.statuses;

  // Memory comes first, so that a failure leaves nothing half done.
  const auto chunk_statuses =
      allocate_scratch(scope, device, steps_.merge ? args.items() * index_t{sizeof(status)} : 0);
  if (steps_.merge) args.statuses = static_cast<status*>(chunk_statuses.get());
  const bool global = steps_.general && !steps_.memory.shared;
  const auto workspace =
      allocate_scratch(scope, device, global ? general_blocks_ * block_bytes() : 0);

  std::array<void*, 2> parameters{&args, &statuses};
  const auto launch = [&](CUfunction function, index_t blocks, int threads, index_t shared) {
    driver().launch(function, blocks, 1, 1, threads, 1, 1, shared, device.stream, parameters.data(),
                    nullptr);
  };
  if (steps_.fast) launch(fast_, blocks_for(args.items(), *steps_.fast), steps_.fast->threads, 0);
  if (steps_.general) {
    args.workspace = workspace.get();
    args.workspace_bytes = steps_.memory.group_bytes;
    args.only_pending = steps_.fast.has_value();
    launch(general_, general_blocks_, steps_.general->threads, shared_bytes());
  }
  if (steps_.merge) launch(merge_, std::min(args.problems, most_blocks), steps_.merge->threads, 0);
}

index_t launcher::block_bytes() const {
  return steps_.memory.group_bytes * (steps_.memory.shape.threads / steps_.memory.shape.lanes);
}

index_t launcher::shared_bytes() const { return steps_.memory.shared ? block_bytes() : 0; }

/// Of the general kernel: as many as run at once, within the budget for global memory.
index_t launcher::resident_blocks(const device_limits& device) const {
  const plan& shape = steps_.memory.shape;
  int each = 0;
  driver().resident_blocks(&each, general_, shape.threads, shared_bytes());
  index_t blocks =
      std::min(index_t{each} * device.multiprocessors, blocks_for(steps_.items, shape));
  if (!steps_.memory.shared) blocks = std::min(blocks, workspace_budget / block_bytes());
  return std::max<index_t>(blocks, 1);
}

void run_directly(const context_scope& scope, const job& work, executor where) {
  modules& loaded = modules::of(scope);
  const device_limits& device = loaded.device();
  launcher(scope, loaded, schedule(work, device, register_plan(work, device.architecture)))
      .run(scope, work, where);
}

}  // namespace shoal::detail::cuda
