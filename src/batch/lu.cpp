#include "batch/checker.hpp"

namespace shoal::detail {

void batch_lu_factor(executor where, const any_batch& a, const any_batch& lu,
                     const any_batch& pivots, std::span<status> statuses) {
  checker check(where, routine::lu_factor, "a", a);
  check.require_square();
  check.output("lu", lu, a.rows, a.rows, "a");
  check.index_output("pivots", pivots, a.rows);
  check.per_problem("statuses", statuses);
  check.submit({.a = a, .x = lu, .statuses = statuses.data(), .indices = pivots});
}

void batch_lu_solve(executor where, const any_batch& lu, const any_batch& pivots,
                    const any_batch& b, const any_batch& x, std::span<status> statuses) {
  checker check(where, routine::lu_solve, "lu", lu);
  check.require_square();
  check.index_input("pivots", pivots, lu.rows);
  check.input("b", b, lu.rows, b.cols);
  check.output("x", x, lu.rows, b.cols, "b");
  check.per_problem("statuses", statuses);
  check.submit({.a = lu, .b = b, .x = x, .statuses = statuses.data(), .indices = pivots});
}

}  // namespace shoal::detail
