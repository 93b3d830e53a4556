// The checked calls of shoal/regress.hpp, before they go to a back end.
#pragma once

#include "shoal/regress.hpp"
#include "staged/regression.hpp"

namespace shoal::detail {

staged::regression_job regress_job(executor where, const regression_rows& rows,
                                   const regression_results& results,
                                   const regression_options& options, standard_errors errors);
staged::regression_job add_rows_job(executor where, const regression_rows& rows,
                                    const output_batch& factors, bool intercept);
staged::regression_job merge_factors_job(executor where, const output_batch& factors,
                                         const input_batch& others);
staged::regression_job solve_factors_job(executor where, const input_batch& factors,
                                         const regression_results& results,
                                         const regression_options& options);

}  // namespace shoal::detail
