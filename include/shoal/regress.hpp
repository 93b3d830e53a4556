// Batched linear regression with its statistics, and running factors for rows that come in parts.
// Data and results are all float or all double, and live where the call runs. Wrong arguments throw
// `shoal::error` before anything is written.
#pragma once

#include <span>

#include "shoal/batch_view.hpp"
#include "shoal/error.hpp"
#include "shoal/executor.hpp"
#include "shoal/ops/regression_model.hpp"
#include "shoal/ops/saved_factor.hpp"

namespace shoal {

inline constexpr index_t max_coefficients = 512;

/// The rows of a batch of regressions. An x, with any weights, that is `repeated` is a shared
/// design.
struct regression_rows {
  input_batch x = {};  ///< m x p, without the intercept's column.
  input_batch y = {}, weights = {};
  /// With these, the batches above hold one table, and problem g is its rows from offsets[g] up to
  /// offsets[g + 1]. Offsets that fall or leave the table throw on the CPU; on the GPU every
  /// problem gets `invalid_argument`.
  std::span<const index_t> offsets = {};
  /// If not empty, the offsets count in this list of the table's row numbers.
  std::span<const index_t> order = {};
};

/// Where the results go. All but `coef` and `statuses` are optional.
struct regression_results {
  output_batch coef = {}, std_error = {}, t = {}, p = {};  ///< One for each coefficient.
  output_batch r2 = {}, adj_r2 = {}, f = {}, rss = {};     ///< 1 x 1.
  output_batch cov = {};
  /// Shaped as y. A row in no group is not written.
  output_batch fitted = {}, resid = {}, leverage = {};
  std::span<index_t> nobs = {}, df_resid = {};
  std::span<int> ranks = {};
  std::span<status> statuses = {};
};

enum class standard_errors { classical, hc1 };

void regress(executor where, const regression_rows& rows, const regression_results& results,
             const regression_options& options = {},
             standard_errors errors = standard_errors::classical);

// A batch of factors is one of vectors of `factor_size(coefficients)` doubles, which start as
// zeros.

/// Adds each problem's rows to its factor.
void add_rows(executor where, const regression_rows& rows, output_batch factors,
              bool intercept = true);

/// Adds the rows of each of `others` to its counterpart in `factors`.
void merge_factors(executor where, output_batch factors, input_batch others);

/// As `regress`, but for the results that need the rows. The type of the results should be that of
/// the data, because it sets the tolerance for dependent columns.
void solve_factors(executor where, input_batch factors, const regression_results& results,
                   const regression_options& options = {});

}  // namespace shoal
