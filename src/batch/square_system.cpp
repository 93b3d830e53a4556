#include "batch/checker.hpp"

namespace shoal::detail {

void batch_square_system(executor where, routine solver, const any_batch& a, const any_batch& b,
                         const any_batch& x, std::span<status> statuses) {
  const char* label = "t";
  if (solver == routine::solve_spd) label = "a";
  if (solver == routine::cholesky_solve) label = "l";
  checker check(where, solver, label, a);
  check.require_square();
  check.input("b", b, a.rows, b.cols);
  check.output("x", x, a.rows, b.cols, "b");
  check.per_problem("statuses", statuses);
  submit(where, make_job(solver, {.a = a, .b = b, .x = x, .statuses = statuses.data()}));
}

}  // namespace shoal::detail
