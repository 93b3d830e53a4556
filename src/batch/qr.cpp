#include <algorithm>

#include "batch/checker.hpp"

namespace shoal::detail {
namespace {

void submit_qr(executor where, routine what, const job_operands& at, std::span<status> statuses) {
  checker check(where, what, "a", at.a);
  const index_t p = std::min(at.a.rows, at.a.cols);
  check.output("q", at.x, at.a.rows, p, "a");
  check.output("r", at.y, p, at.a.cols, "a");
  if (what == routine::pivoted_qr) check.index_output("permutation", at.indices, at.a.cols);
  check.per_problem("statuses", statuses);
  check.submit(at);
}

}  // namespace

void batch_qr(executor where, const any_batch& a, const any_batch& q, const any_batch& r,
              std::span<status> statuses) {
  submit_qr(where, routine::qr, {.a = a, .x = q, .y = r, .statuses = statuses.data()}, statuses);
}

void batch_pivoted_qr(executor where, const any_batch& a, const any_batch& q, const any_batch& r,
                      const any_batch& permutation, std::span<status> statuses) {
  submit_qr(where, routine::pivoted_qr,
            {.a = a, .x = q, .y = r, .statuses = statuses.data(), .indices = permutation},
            statuses);
}

}  // namespace shoal::detail
