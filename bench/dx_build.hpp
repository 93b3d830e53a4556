// Building kernels around cuSolverDx, which needs no GPU. libmathdx generates the routine, NVRTC
// compiles the kernel, and nvJitLink optimises the two as one.
#pragma once

#include "dx_source.hpp"

namespace shoal::bench {

struct dx_kernel {
  std::string image;
  /// Of `batch`, as the assembler reports them. Local bytes are spills, and arrays that missed the
  /// registers.
  int registers, local_bytes, spilled_bytes;
};

/// Such as "cuSolverDx 0.5.0".
std::string dx_version();

/// The plans that its documentation recommends: the suggested problems per block and the default
/// of one, each with its suggested threads, padded and not; and for small problems, by thread.
/// A large block is also tried smaller. `architecture` is 90 for sm_90.
std::vector<dx_plan> dx_plans(const row& r, int architecture);

dx_kernel build_dx_kernel(const row& r, const dx_plan& plan, int architecture);

}  // namespace shoal::bench
