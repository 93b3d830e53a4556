// The solves' condition estimates against the condition number itself.
#include <cmath>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

constexpr routine estimating[] = {routine::solve, routine::solve_spd, routine::solve_lower,
                                  routine::solve_upper};

class condition : public on_backend {
 protected:
  matrix make(routine what, index_t n, double kappa) {
    if (what == routine::solve_spd) return random.spd(n, kappa);
    matrix a = random.conditioned(n, n, n, kappa);
    if (what == routine::solve) return a;
    const matrix r = reference::lapack_qr(a).r.rounded_to(type);
    return what == routine::solve_upper ? r : r.adjoint();
  }

  answer estimate(routine what, const std::vector<matrix>& a, const matrix& b) {
    return on.solve({.what = what, .a = a, .b = std::vector(a.size(), b), .estimates = true});
  }
};

TEST_P(condition, estimates_are_lower_bounds_within_a_factor_of_three) {
  for (const routine what : estimating) {
    for (const auto& [n, k] : {std::pair<index_t, index_t>{3, 1}, {11, 0}, {35, 9}, {300, 1}}) {
      if (!on.takes(what, n, n, k)) continue;
      SCOPED_TRACE(std::string(name(what)) + " " + std::to_string(n));
      const std::vector a{make(what, n, 2), make(what, n, 50), make(what, n, 1000)};
      const matrix b = random.normal(n, k);
      const answer got = estimate(what, a, b);
      for (std::size_t p = 0; p < a.size(); ++p) {
        const double exact = reference::condition_number(a[p]);
        EXPECT_EQ(got.statuses[p], status::ok);
        EXPECT_LT(reference::solve_ratio(a[p], b, got.x[p], type), ratio_limit);
        EXPECT_LT(got.y[p](0).real(), exact * (1 + ratio_limit * eps * exact));
        EXPECT_GT(got.y[p](0).real(), exact / 3);
      }
    }
  }
}

TEST_P(condition, estimates_ignore_scale_and_are_nan_for_a_failed_problem) {
  const double huge = reference::is_single(type) ? 0x1p80 : 0x1p600;
  for (const routine what : estimating) {
    SCOPED_TRACE(std::string(name(what)));
    const matrix a = make(what, 3, 100);
    const matrix graded{{huge, 0, 0}, {0, 1, 0}, {0, 0, 1 / huge}};
    const answer got =
        estimate(what, {a, a * huge, a * (1 / huge), matrix(3, 3), matrix::identity(3), graded},
                 matrix(3, 1, 1));
    expect_near(got.y[1], got.y[0], 800);
    expect_near(got.y[2], got.y[0], 800);
    EXPECT_TRUE(got.y[3].all_nan());
    expect_near(got.y[4], matrix(1, 1, 1));
    EXPECT_EQ(got.statuses[5], status::ok);
    EXPECT_EQ(got.y[5](0), double{INFINITY});
  }
}

SHOAL_RUN_ON(condition, any_size_backends());

}  // namespace
}  // namespace shoal::testing
