// Problems so large that the staged routes work in place or in slices, to keep their memory limit.
// Complex double gets there soonest.
#include <array>

#include "staged/routines.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using detail::route;
using detail::staged::small_length;
constexpr std::array widest{scalar_type::c128};

class large_factors : public on_backend {
 protected:
  static constexpr index_t m = 730;

  /// Solves one problem of full rank, and one whose last row is the sum of the first two. Side j is
  /// j + 1 times the first.
  void expect_minimum_norm(index_t n, index_t k) {
    ASSERT_GT(m, small_length(type, m));
    request asked{routine::lstsq, {random.normal(m, n), random.normal(m, n)}, {}, next_layout()};
    for (index_t j = 0; j < n; ++j) asked.a[1](m - 1, j) = asked.a[1](0, j) + asked.a[1](1, j);
    matrix multiples(1, k);
    for (index_t j = 0; j < k; ++j) multiples(0, j) = static_cast<double>(j + 1);
    matrix out_of_reach(m, 1);
    out_of_reach(0) = out_of_reach(1) = -1;
    out_of_reach(m - 1) = 1;

    const matrix y = random.normal(m, 1);
    const std::array x{asked.a[0].adjoint() * y, asked.a[1].adjoint() * y};
    asked.b = {asked.a[0] * x[0] * multiples, (asked.a[1] * x[1] - out_of_reach) * multiples};
    const answer got = on.solve(asked);
    EXPECT_EQ(got.statuses, std::vector(2, status::ok));
    EXPECT_EQ(got.ranks, (std::vector<int>{m, m - 1}));
    for (const int p : {0, 1}) {
      const matrix expected = x.at(p) * multiples;
      EXPECT_LT((got.x[p] - expected).norm(), 1e-10 * expected.norm());
      EXPECT_NEAR(got.y[p](0, k - 1).real() / static_cast<double>(k * k), 3 * p, 1e-7);
    }
  }
};

TEST_P(large_factors, of_a_wide_matrix_give_way_to_its_rows) { expect_minimum_norm(m + 70, 2); }

TEST_P(large_factors, take_many_sides_in_slices) {
  expect_minimum_norm(m, small_length(type, m) + 3);
}

SHOAL_RUN_ON(large_factors, backends_on(route::vendor, widest));

class large_blocked_factors : public large_factors {};

TEST_P(large_blocked_factors, test_a_high_cut_off_where_their_reflections_were) {
  const matrix a = random.normal(m, m + 270);
  const matrix x = a.adjoint() * random.normal(m, 1);
  const answer got = on.solve({routine::lstsq, {a}, {a * x}, next_layout(), 0.002});
  EXPECT_EQ(got.ranks[0], m);
  EXPECT_LT((got.x[0] - x).norm(), 1e-10 * x.norm());
}

SHOAL_RUN_ON(large_blocked_factors, backends_on(route::blocked, widest));

class block_reflectors : public on_backend {
 protected:
  index_t long_side() const { return small_length(type, 32) + 3; }
};

TEST_P(block_reflectors, of_a_very_tall_matrix_leave_its_factor_as_it_was) {
  const matrix a = random.normal(long_side(), 35);
  const answer got = on.solve({routine::qr, {a}, {}, next_layout()});
  EXPECT_LT(reference::factor_ratio(a, got.x[0], got.y[0], type), ratio_limit);
  EXPECT_LT(reference::orthogonality_ratio(got.x[0], type), ratio_limit);
}

TEST_P(block_reflectors, take_many_sides_in_slices) {
  const request asked{
      routine::lstsq, {random.normal(35, 33)}, {random.normal(35, long_side())}, next_layout()};
  expect_lapack_least_squares(asked, on.solve(asked), type);
}

SHOAL_RUN_ON(block_reflectors, backends_on(route::blocked, widest));

}  // namespace
}  // namespace shoal::testing
