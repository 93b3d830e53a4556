// Matrices so long that their rows are factored in segments, or take turns in the working copy.
#include <algorithm>
#include <array>

#include "staged/routines.hpp"
#include "staged/segments.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using detail::route;

class segments : public on_backend {
 protected:
  static constexpr index_t m = 66003, n = 6;

  /// Of full rank with columns of unlike length, and of lower rank with whole segments of zeros.
  std::vector<matrix> two_problems() {
    static_assert(m > detail::staged::most_whole_rows);
    std::vector a{random.normal(m, n), random.normal(m, n)};
    for (index_t i = 0; i < m; ++i) {
      for (index_t j = 0; j < n; ++j) {
        a[0](i, j) *= static_cast<double>(1 + j);
        a[1](i, j) *= i < 9000 ? 0 : 1;
      }
      a[1](i, 2) = a[1](i, 1);
    }
    return a;
  }

  /// LAPACK's ratios grow with the rows, which would hide the loss of one row.
  void expect_factors(const matrix& a, const matrix& q, const matrix& rest) const {
    EXPECT_LT((q * rest - a).adjoint().norm(), 1000 * eps * a.adjoint().norm());
    EXPECT_LT((q.adjoint() * q - matrix::identity(n)).norm(), 1000 * eps);
  }
};

TEST_P(segments, give_the_factors_of_qr) {
  const std::vector a = two_problems();
  const answer got = on.solve({routine::qr, a, {}, next_layout()});
  for (const int p : {0, 1}) {
    expect_factors(a[p], got.x[p], got.y[p]);
    EXPECT_EQ(got.y[p], got.y[p].only(part::upper));
  }
}

TEST_P(segments, leave_the_pivoting_to_their_stack) {
  const std::vector a = two_problems();
  const answer got = on.solve({routine::pivoted_qr, a, {}, next_layout()});
  EXPECT_EQ(got.indices[0], (index_list{5, 4, 3, 2, 1, 0}));
  EXPECT_LT(std::abs(got.y[1](n - 1, n - 1)), 100 * eps * std::abs(got.y[1](0, 0)));
  for (const int p : {0, 1}) {
    matrix back(n, n);
    for (index_t j = 0; j < n; ++j) back(j, got.indices[p][j]) = 1;
    expect_factors(a[p], got.x[p], got.y[p] * back);
  }
}

TEST_P(segments, pivot_columns_at_the_top_of_the_range) {
  const double top = reference::is_single(type) ? 0x1.2p127 : 0x1.2p1023;
  matrix a = random.normal(m, 2) * (top * 0x1p-20);
  a(0, 0) = top / 2;
  a(0, 1) = top;
  const answer got = on.solve({routine::pivoted_qr, {a}});
  EXPECT_EQ(got.statuses[0], status::ok);
  EXPECT_EQ(got.indices[0], (index_list{1, 0}));
  EXPECT_NEAR(std::abs(got.y[0](0, 1)) / top, 0.5, 1e-4);
}

TEST_P(segments, give_singular_vectors) {
  const std::vector a = two_problems();
  const answer got = on.solve({routine::svd, a, {}, next_layout()});
  for (const int p : {0, 1}) {
    matrix values(n, n);
    for (index_t j = 0; j < n; ++j) values(j, j) = got.values[p](j);
    expect_factors(a[p], got.x[p], values * got.y[p]);
  }
}

TEST_P(segments, solve_tall_and_wide_least_squares) {
  const std::vector a = two_problems();
  for (const index_t k : {2, 9}) {
    const request tall{routine::lstsq, a, {2, random.normal(m, k)}, next_layout()};
    expect_lapack_least_squares(tall, on.solve(tall), type);
  }
  const request wide{
      routine::lstsq, {a[0].adjoint(), a[1].adjoint()}, {2, random.normal(n, 2)}, next_layout()};
  expect_lapack_least_squares(wide, on.solve(wide), type);
}

SHOAL_RUN_ON(segments, backends_on(route::vendor));

/// Too long for a team, and not thin.
class wide_segments : public on_backend {
 protected:
  static constexpr index_t m = 215003, n = 86;

  void SetUp() override {
    on_backend::SetUp();
    if (!on.on_gpu) GTEST_SKIP() << "LAPACK takes such a matrix whole";
    ASSERT_FALSE(detail::staged::is_thin(type, n));
  }
};

TEST_P(wide_segments, give_the_factors_of_qr) {
  const matrix a = random.normal(m, n);
  const answer got = on.solve({routine::qr, {a}});
  EXPECT_LT((got.x[0] * got.y[0] - a).adjoint().norm(), 1000 * eps * a.adjoint().norm());
  EXPECT_LT((got.x[0].adjoint() * got.x[0] - matrix::identity(n)).norm(), 1000 * eps);
}

TEST_P(wide_segments, leave_the_pivoting_to_their_stack) {
  matrix a = random.normal(m, n);
  for (index_t i = 0; i < m; ++i) a(i, 40) *= 2;
  const answer got = on.solve({routine::pivoted_qr, {a}});
  EXPECT_EQ(got.indices[0][0], 40);
  const matrix x = random.normal(n, 1);
  matrix permuted(n, 1);
  for (index_t j = 0; j < n; ++j) permuted(j) = x(got.indices[0][j]);
  const matrix expected = a * x;
  EXPECT_LT((got.x[0] * (got.y[0] * permuted) - expected).norm(), 1000 * eps * expected.norm());
}

TEST_P(wide_segments, solve_tall_and_wide_least_squares) {
  const matrix a = random.normal(m, n);
  const matrix b = random.normal(m, 1);
  const matrix wide = a.adjoint();
  const matrix x = on.solve(routine::lstsq, a, b).x[0];
  EXPECT_LT((wide * (a * x - b)).norm(), 1000 * eps * (wide * b).norm());
  const matrix shortest = a * x;
  EXPECT_LT((on.solve(routine::lstsq, wide, wide * shortest).x[0] - shortest).norm(),
            1000 * eps * shortest.norm());
}

SHOAL_RUN_ON(wide_segments, backends_on(route::vendor, std::array{scalar_type::c128}));

class turns : public on_backend {};

TEST_P(turns, of_rows_keep_the_solution_rank_residual_and_status) {
  constexpr index_t m = 200003;
  constexpr index_t n = 5;
  for (const index_t k : {2, 9}) {
    const detail::job work =
        make_job(routine::lstsq, {{nullptr, type, 2, m, n}, {nullptr, type, 2, m, k}});
    ASSERT_LT(detail::staged::rows_held(work), m);
    request asked{routine::lstsq,
                  {random.normal(m, n), random.conditioned(m, n, n - 1, 10)},
                  {2, random.normal(m, k)},
                  next_layout()};
    expect_lapack_least_squares(asked, on.solve(asked), type);
    asked.a[0](m - 1, 0) = NAN;
    EXPECT_EQ(on.solve(asked).statuses, (std::vector{status::not_finite, status::ok}));
  }
}

SHOAL_RUN_ON(turns, backends_on(route::vendor, std::array{scalar_type::c64}));

}  // namespace
}  // namespace shoal::testing
