#include "cuda/schedule.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "cuda/modules.hpp"
#include "cuda/scratch.hpp"

namespace shoal::detail::cuda {
namespace {

constexpr index_t most_blocks = std::numeric_limits<int>::max();

/// Of a plan or a kernel_spec.
template <class Launch>
index_t blocks_for(index_t items, const Launch& shape) {
  return ceil_div(items, shape.threads / shape.lanes);
}

class launcher {
 public:
  launcher(const context_scope& scope, const schedule& steps, modules& loaded, gpu device)
      : steps_(steps), device_(device), multiprocessors_(loaded.device().multiprocessors) {
    if (steps.fast && steps.general) {
      std::tie(fast_, general_) = loaded.functions(scope, *steps.fast, *steps.general);
    } else if (steps.fast) {
      fast_ = loaded.function(*steps.fast);
    } else if (steps.general) {
      general_ = loaded.function(*steps.general);
    }
    if (steps.merge) merge_ = loaded.function(*steps.merge);
  }

  /// Takes its memory first, so that a failure leaves nothing half done.
  void queue(const context_scope& scope) {
    const auto chunk_statuses = allocate_scratch(
        scope, device_, steps_.merge ? args_.items() * index_t{sizeof(status)} : 0);
    if (steps_.merge) args_.statuses = static_cast<status*>(chunk_statuses.get());
    const index_t general_blocks = steps_.general ? resident_blocks() : 0;
    const bool global = steps_.general && !steps_.memory.shared;
    const auto workspace =
        allocate_scratch(scope, device_, global ? general_blocks * block_bytes() : 0);

    if (steps_.fast) launch(fast_, *steps_.fast, blocks_for(args_.items(), *steps_.fast), 0);
    if (steps_.general) {
      args_.workspace = workspace.get();
      args_.workspace_bytes = steps_.memory.group_bytes;
      args_.only_pending = steps_.fast.has_value();
      launch(general_, *steps_.general, general_blocks, shared_bytes());
    }
    if (steps_.merge) launch(merge_, *steps_.merge, std::min(args_.problems, most_blocks), 0);
  }

 private:
  index_t block_bytes() const {
    return steps_.memory.group_bytes * (steps_.general->threads / steps_.general->lanes);
  }
  index_t shared_bytes() const { return steps_.memory.shared ? block_bytes() : 0; }

  /// As many blocks as run at once, within the budget for global memory.
  index_t resident_blocks() const {
    int each = 0;
    driver().resident_blocks(&each, general_, steps_.general->threads, shared_bytes());
    index_t blocks =
        std::min(index_t{each} * multiprocessors_, blocks_for(args_.items(), *steps_.general));
    if (!steps_.memory.shared) blocks = std::min(blocks, workspace_budget / block_bytes());
    return std::max<index_t>(blocks, 1);
  }

  void launch(CUfunction function, const kernel_spec& spec, index_t blocks, index_t shared) {
    status* statuses = steps_.work.args.statuses;
    std::array<void*, 2> parameters{&args_, &statuses};
    driver().launch(function, blocks, 1, 1, spec.threads, 1, 1, shared, device_.stream,
                    parameters.data(), nullptr);
  }

  const schedule& steps_;
  gpu device_;
  int multiprocessors_;
  arguments args_ = steps_.work.args;
  CUfunction fast_ = nullptr;
  CUfunction general_ = nullptr;
  CUfunction merge_ = nullptr;
};

}  // namespace

schedule::schedule(const job& original, const device_limits& device,
                   const std::optional<plan>& in_registers)
    : work(original) {
  set_chunks(work.args, in_registers ? register_chunk_width : workspace_chunk_width(work));
  if (work.is_spectral() && work.args.problems == 1) {
    // Its results then count as packed, and it takes the kernel that a larger batch would.
    work.args.x.batch_stride = work.x_size().rows * work.x_size().cols;
    work.args.y.batch_stride = work.y_size().rows * work.y_size().cols;
    work.args.values.batch_stride = work.args.n;
  }
  if (in_registers && blocks_for(work.args.items(), *in_registers) <= most_blocks) {
    if (in_registers->mirrored) mirror(work);
    fast = register_kernel(work, *in_registers);
  }
  if (!fast || work.is_tall_lstsq()) {
    memory = plan_in_workspace(work, device);
    general = workspace_kernel(work, memory.shape);
  }
  if (work.args.chunks > 1) merge = merge_kernel(work);
}

void run(const context_scope& scope, modules& loaded, const schedule& steps, executor where) {
  launcher kernels(scope, steps, loaded, where.device());
  if (!where.prepares_only()) kernels.queue(scope);
}

void run_directly(const context_scope& scope, const job& work, executor where) {
  modules& loaded = modules::of(scope);
  const device_limits& device = loaded.device();
  run(scope, loaded, schedule(work, device, register_plan(work, device.architecture)), where);
}

}  // namespace shoal::detail::cuda
