// One matrix for all the problems of a batch, which the staged routes factor once.
#include <cmath>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

class shared_matrix : public on_backend {
 protected:
  static constexpr index_t n = 70;

  request ask(routine what, const matrix& a, layout order = layout::row_major) {
    const auto b =
        has_sides(what) ? several([&] { return random.normal(n, 2); }) : std::vector<matrix>{};
    return {.what = what,
            .a = {a, matrix(n, n), matrix(n, n)},
            .b = b,
            .order = order,
            .shares_a = true};
  }
};

TEST_P(shared_matrix, serves_every_problem_and_a_bad_side_spoils_only_its_own) {
  const matrix general = random.normal(n, n);
  const matrix definite = random.spd(n);
  const auto [lu, pivots] = reference::lapack_lu(general);
  const matrix l = reference::lapack_cholesky(definite).rounded_to(type);
  for (const layout order : {layout::row_major, layout::col_major}) {
    for (const auto& [what, given, meant] : {std::tuple(routine::solve, general, general),
                                             {routine::lu_solve, lu, general},
                                             {routine::solve_spd, definite, definite},
                                             {routine::cholesky_solve, l, definite},
                                             {routine::solve_lower, l, l}}) {
      SCOPED_TRACE(std::string(name(what)) + " " + std::string(name(order)));
      request asked = ask(what, given, order);
      asked.pivots.assign(3, pivots);
      asked.estimates = what != routine::lu_solve && what != routine::cholesky_solve;
      asked.b[1](5, 1) = NAN;
      const answer got = on.solve(asked);
      EXPECT_EQ(got.statuses, (std::vector{status::ok, status::not_finite, status::ok}));
      EXPECT_TRUE(got.x[1].all_nan() && got.y[1].all_nan());
      for (const int p : {0, 2})
        EXPECT_LT(reference::solve_ratio(meant, asked.b[p], got.x[p], type), ratio_limit);
      if (asked.estimates) {
        EXPECT_NEAR(got.y[2](0).real() / reference::condition_number(meant), 0.67, 0.34);
        const answer alone = on.solve(
            {.what = what, .a = {given}, .b = {asked.b[2]}, .order = order, .estimates = true});
        EXPECT_NEAR(got.y[2](0).real() / alone.y[0](0).real(), 1, 0.01);
      }
    }
  }
}

TEST_P(shared_matrix, gives_every_problem_its_factors_or_its_failure) {
  const answer got = on.solve(ask(routine::lu_factor, random.normal(n, n)));
  EXPECT_EQ(got.statuses, std::vector(3, status::ok));
  EXPECT_EQ(got.x[2], got.x[0]);
  EXPECT_EQ(got.indices[2], got.indices[0]);
  EXPECT_EQ(on.solve(ask(routine::solve, matrix(n, n))).statuses, std::vector(3, status::singular));
  EXPECT_EQ(on.solve(ask(routine::solve_upper, matrix(n, n, NAN))).statuses,
            std::vector(3, status::not_finite));
}

std::vector<backend> staged_backends() {
  auto all = backends_on(detail::route::blocked);
  for (const backend& b : backends_on(detail::route::vendor)) all.push_back(b);
  return all;
}

SHOAL_RUN_ON(shared_matrix, staged_backends());

}  // namespace
}  // namespace shoal::testing
