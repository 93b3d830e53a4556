// A checked call of regress.hpp, and the steps that it takes on either back end.
#pragma once

#include "shoal/steps/regression_operands.hpp"
#include "staged/runner.hpp"

namespace shoal::detail::staged {

struct regression_job {
  enum class call { regress, add_rows, merge_factors, solve_factors };

  call what;
  scalar_type type = scalar_type::f64;
  regression_data data = {};
  regression_outputs out = {};
  operand fitted = {}, resid = {}, leverage = {};
  operand factors = {}, others = {};
  index_t table_rows = 0;
  index_t operand_bytes = 0;  ///< Of the whole call, counting what problems share once.
  // `prepare` may pass null for any operand, so what was given is noted apart.
  bool weighted = false, ordered = false, shares_design = false, robust = false;
  bool describes_rows = false, wants_leverage = false;
  /// The most lanes for a team that works in registers; 0 where the back end has no such kernels.
  int most_team_lanes = 0;
};

inline constexpr index_t most_coefficients_in_registers = 16;

/// The rows of a segment. Only a factor in registers can be in float, and so is held to 1,024 rows.
/// Wider ones take more, which keeps their slots small beside the data.
constexpr index_t segment_rows(index_t coefficients) {
  static_assert(64 * most_coefficients_in_registers == float_segment_rows);
  return 64 * greater(coefficients, most_coefficients_in_registers);
}

void run(runner& on, const regression_job& work);

}  // namespace shoal::detail::staged
