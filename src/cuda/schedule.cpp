#include "cuda/schedule.hpp"

#include <cstdint>

#include "shoal/core/transfer.hpp"

namespace shoal::detail::cuda {
namespace {

bool lie_alike(const operand& a, const operand& b) {
  const auto differing =
      reinterpret_cast<std::uintptr_t>(a.data) ^ reinterpret_cast<std::uintptr_t>(b.data);
  return differing % widest_access == 0 && a.batch_stride == b.batch_stride &&
         a.row_stride == b.row_stride && a.col_stride == b.col_stride;
}

}  // namespace

schedule::schedule(const job& original, const device_limits& device,
                   const std::optional<plan>& in_registers)
    : most_chunk_width_(in_registers ? register_chunk_width : workspace_chunk_width(original)) {
  job work = adapted(original);
  items = work.args.items();
  const bool held = in_registers && blocks_for(items, *in_registers) <= most_blocks;
  mirrored_ = held && in_registers->mirrored;
  if (mirrored_) mirror(work);

  if (held) fast = register_kernel(work, *in_registers);
  if (!held || work.is_tall_lstsq()) {
    memory = plan_in_workspace(work, device);
    general = workspace_kernel(work, memory.shape);
  }
  if (work.args.chunks > 1) merge = merge_kernel(work);
}

job schedule::adapted(job work) const {
  set_chunks(work.args, most_chunk_width_);
  if (work.is_spectral() && work.args.problems == 1) {
    // Its results then count as packed, and it takes the kernel that a larger batch would.
    work.args.x.batch_stride = work.x_size().rows * work.x_size().cols;
    work.args.y.batch_stride = work.y_size().rows * work.y_size().cols;
    work.args.values.batch_stride = work.args.n;
  }
  if (mirrored_) mirror(work);
  return work;
}

bool are_alike(const job& one, const job& other) {
  const arguments& a = one.args;
  const arguments& b = other.args;
  return one.what == other.what && one.type == other.type && one.way == other.way && a.m == b.m &&
         a.n == b.n && a.k == b.k && a.problems == b.problems && a.estimates == b.estimates &&
         lie_alike(a.a, b.a) && lie_alike(a.b, b.b) && lie_alike(a.x, b.x) && lie_alike(a.y, b.y) &&
         lie_alike(a.indices, b.indices) && lie_alike(a.values, b.values);
}

}  // namespace shoal::detail::cuda
