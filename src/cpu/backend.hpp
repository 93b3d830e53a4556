// The CPU back end: the same kernels with one thread as the group, on scalars or on SIMD packs.
#pragma once

#include <string_view>

#include "batch/job.hpp"

namespace shoal::detail::host {

/// Chooses the route, unless the job names one.
void run(job work, executor where);
void run_directly(job work);

/// Past this many columns, a batch of one is slow in a lane of a pack, or without a blocked QR.
inline constexpr index_t most_lone_columns = 32;

/// Takes items [first, last) of a batch, `width` at a time.
struct kernel {
  void (*run)(const arguments& args, index_t first, index_t last, workspace space) = nullptr;
  int width = 1;
};

/// Finishes every problem, in any type and size.
kernel scalar_kernel(const job& work);

/// The kernel on the widest packs that the processor and SHOAL_SIMD allow, if the job has one. It
/// may leave least-squares problems `pending`, and takes long float ones on packs of doubles.
kernel pack_kernel(const job& work);

/// The instruction set that `pack_kernel` uses.
std::string_view instruction_set();

}  // namespace shoal::detail::host
