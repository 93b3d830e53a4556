#include "cuda/schedule.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "cuda/backend.hpp"
#include "cuda/modules.hpp"
#include "shoal/device_array.hpp"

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
  launcher(const schedule& steps, modules& loaded, gpu device)
      : steps_(steps), device_(device), multiprocessors_(loaded.device().multiprocessors) {
    if (steps.fast) fast_ = loaded.function(*steps.fast);
    if (steps.general) general_ = loaded.function(*steps.general);
    if (steps.merge) merge_ = loaded.function(*steps.merge);
  }

  /// Takes its memory first, so that a failure leaves nothing half done.
  void queue() {
    device_array<status> chunk_statuses;
    device_array<unsigned char> workspace;
    if (steps_.merge) {
      chunk_statuses = device_array<status>(device_, args_.items());
      args_.statuses = chunk_statuses.data();
    }
    const index_t general_blocks = steps_.general ? resident_blocks() : 0;
    if (steps_.general && !steps_.memory.shared) {
      workspace = device_array<unsigned char>(device_, general_blocks * block_bytes());
    }

    if (steps_.fast) launch(fast_, *steps_.fast, blocks_for(args_.items(), *steps_.fast), 0);
    if (steps_.general) {
      args_.workspace = workspace.data();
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

void run(modules& loaded, const schedule& steps, executor where) {
  launcher kernels(steps, loaded, where.device());
  if (!where.prepares_only()) kernels.queue();
}

void run(const job& work, executor where) {
  const context_scope scope(where.device());
  if (work.args.problems == 0) return;
  modules& loaded = modules::of(scope);
  const device_limits& device = loaded.device();
  run(loaded, schedule(work, device, register_plan(work, device.architecture)), where);
}

}  // namespace shoal::detail::cuda
