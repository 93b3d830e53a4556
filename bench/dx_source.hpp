// The text of the kernels that call cuSolverDx: load, solve, store.
#pragma once

#include <string>

#include "rows.hpp"

namespace shoal::bench {

/// One way to run cuSolverDx on a row.
struct dx_plan {
  /// A problem for each thread, in registers. Otherwise a block works in shared memory.
  bool by_thread;
  int threads;
  int problems_per_block;
  /// Added to the leading dimension in shared memory, against bank conflicts.
  int padding = 0;

  /// "thread", or a block's threads/problems+padding, such as "32/16+1".
  std::string name() const;
  index_t leading_dimension(const row& r) const;
  index_t shared_bytes(const row& r) const;
};

/// The device function that the text leaves for cuSolverDx to define.
inline constexpr const char* dx_symbol = "dx_execute";

/// Defines `batch(a, b, x, statuses, count)`, for packed operands and at least a block's problems.
/// It keeps its inputs, as Shoal does. By thread, solve_spd also has the `chain` of latency.hpp.
std::string dx_source(const row& r, const dx_plan& plan);

}  // namespace shoal::bench
