#include <algorithm>

#include "batch/checker.hpp"

namespace shoal::detail {

void batch_qr(executor where, const any_batch& a, const any_batch& q, const any_batch& r,
              std::span<status> statuses) {
  checker check(where, routine::qr, "a", a);
  const index_t p = std::min(a.rows, a.cols);
  check.output("q", q, a.rows, p, "a");
  check.output("r", r, p, a.cols, "a");
  check.per_problem("statuses", statuses);
  submit(where, make_job(routine::qr, {.a = a, .x = q, .y = r, .statuses = statuses.data()}));
}

}  // namespace shoal::detail
