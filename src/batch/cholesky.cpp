#include "batch/checker.hpp"

namespace shoal::detail {

void batch_cholesky(executor where, const any_batch& a, const any_batch& l,
                    std::span<status> statuses) {
  checker check(where, routine::cholesky, "a", a);
  check.require_square();
  check.output("l", l, a.rows, a.rows, "a");
  check.per_problem("statuses", statuses);
  check.submit({.a = a, .x = l, .statuses = statuses.data()});
}

}  // namespace shoal::detail
