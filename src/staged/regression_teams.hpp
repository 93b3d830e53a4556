// Which kernel reads a regression's rows. The thresholds come from timings on Hopper, where these
// kernels wait on their own results more than on memory, so that more warps at once help most.
#pragma once

#include "staged/runner.hpp"

namespace shoal::detail::staged {

/// The registers that a row of the design takes.
constexpr index_t row_registers(index_t coefficients, scalar_type works_in) {
  return coefficients * bytes_of(works_in) / 4;
}

struct variant {
  index_t cols = 0;  ///< 0 for the one with a workspace.
  int lanes = warp_size;
  scalar_type works_in = scalar_type::f64;

  /// A thread's cap, or 0 for none. A lower one would spill.
  constexpr int most_registers() const {
    const index_t row = row_registers(cols, works_in);
    if (cols == 0 || (row > 10 && lanes > 4)) return 0;
    return row <= 8 && lanes > 1 && lanes < warp_size ? 128 : 168;
  }

  /// A block's threads in a launch of that many teams, or 0 for the usual. The code of a lone lane
  /// with a wide design overflows the instruction cache, unless a multiprocessor's warps start
  /// together and so run the same part of it. Blocks that large need many rounds to even out.
  constexpr int threads(index_t teams) const {
    return lanes == 1 && cols >= 7 && teams >= 1 << 19 ? 384 : 0;
  }
};

/// The lanes of a team in registers, for a launch of that many teams. Fewer lanes spend less on
/// sums across lanes, but hold more of the factor each and need more teams to fill the GPU.
constexpr int team_lanes(index_t coefficients, scalar_type works_in, index_t teams,
                         bool shares_design) {
  if (teams < 2048) return warp_size;
  const index_t row = row_registers(coefficients, works_in);
  // A lane alone reads a shared design well, since its neighbours read the same rows.
  if (teams >= 32768 && shares_design && row <= 8) return 1;
  if (teams >= 32768 && row <= 3) return 2;
  return coefficients <= 8 || row <= 12 ? 4 : 8;
}

}  // namespace shoal::detail::staged
