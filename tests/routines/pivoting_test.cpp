// Inputs that test the choice of pivots, in LU and in QR.
#include <cmath>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

class pivoting : public on_backend {
 protected:
  const matrix side = matrix::column({1, 2, 4});
};

TEST_P(pivoting, a_singular_matrix_does_not_spoil_the_batch) {
  const matrix good{{2, 1}, {0, 4}};
  const std::vector b{matrix::column({4, 8}), matrix::column({1, 1}), matrix::column({5, 4})};
  const answer got = on.solve({routine::solve, {good, {{1, 2}, {2, 4}}, good}, b});
  EXPECT_EQ(got.statuses, (std::vector{status::ok, status::singular, status::ok}));
  EXPECT_EQ(got.x[0], matrix::column({1, 2}));
  EXPECT_TRUE(got.x[1].all_nan());
  EXPECT_EQ(got.x[2], matrix::column({2, 1}));
}

TEST_P(pivoting, zero_rows_and_columns_and_equal_rows_are_singular) {
  std::vector<matrix> a{
      matrix(3, 3), {{1, 0, 2}, {3, 0, 4}, {5, 0, 7}}, {{1, 2, 3}, {0, 0, 0}, {5, 6, 8}}};
  // 41 and 49, times their rounded reciprocals, are not 1 in float and in double.
  for (const double pivot : {41, 49}) {
    if (reference::is_real(type) && !on.may_call_vendor)
      a.push_back({{pivot, 1, 3}, {2, 7, 5}, {pivot, 1, 3}});
  }
  for (const routine what : {routine::solve, routine::lu_factor}) {
    const answer got = on.solve({what, a, std::vector(has_sides(what) ? a.size() : 0, side)});
    EXPECT_EQ(got.statuses, std::vector(a.size(), status::singular));
    for (const matrix& x : got.x) EXPECT_TRUE(x.all_nan());
  }
}

TEST_P(pivoting, ties_go_to_the_row_that_lapack_takes) {
  // The first swap moves row 0 below row 1, with which it then ties.
  const std::vector<matrix> a{{{1, 2, 1}, {1, -2, 5}, {2, 0, 2}},
                              {{1, 1, 1}, {-1, 1, 2}, {1, -1, 4}}};
  const answer got = on.solve({routine::lu_factor, a});
  for (std::size_t p = 0; p < a.size(); ++p) {
    const auto expected = reference::lapack_lu(a[p]);
    EXPECT_EQ(got.indices[p], expected.pivots);
    EXPECT_EQ(got.x[p], expected.lu);
  }
}

TEST_P(pivoting, growth_past_the_range_is_not_finite) {
  const double most = reference::is_single(type) ? 0x1p127 : 0x1p1023;
  const matrix a{{1, 0, most}, {0, 1, 0}, {-1, 0, most}};
  for (const routine what : {routine::solve, routine::lu_factor}) {
    const answer got = on.solve(what, a, side);
    EXPECT_EQ(got.statuses[0], status::not_finite);
    EXPECT_TRUE(got.x[0].all_nan());
  }
}

TEST_P(pivoting, subnormal_pivots_are_divided_by) {
  if (on.may_call_vendor) GTEST_SKIP() << "OpenBLAS and cuSOLVER multiply by the reciprocal";
  const double least = reference::is_single(type) ? 0x1p-140 : 0x1p-1060;
  const matrix a{{1, 1, 0}, {2, 0, 0}, {0, 0, 4}};
  EXPECT_EQ(on.solve(routine::solve, a * least, a * side * least).x[0], side);
}

TEST_P(pivoting, kept_pivots_that_are_no_rows_are_refused) {
  const answer got = on.solve({.what = routine::lu_solve,
                               .a = std::vector(4, matrix::identity(3)),
                               .b = std::vector(4, side),
                               .pivots = {{2, 1, 2}, {0, 3, 2}, {-1, 1, 2}, {1, 0, 1}}});
  EXPECT_EQ(got.statuses, (std::vector{status::ok, status::invalid_argument,
                                       status::invalid_argument, status::ok}));
  EXPECT_EQ(got.x[0], matrix::column({4, 2, 1}));
  EXPECT_TRUE(got.x[1].all_nan() && got.x[2].all_nan());
  EXPECT_EQ(got.x[3], matrix::column({1, 4, 2}));
}

TEST_P(pivoting, columns_are_ordered_by_their_true_lengths) {
  const double huge = reference::is_single(type) ? 0x1p80 : 0x1p600;
  const matrix a = random.conditioned(3, 3, 3, 2);
  const matrix units{{1 / huge, 0, 0}, {0, huge, 0}, {0, 0, 1}};
  const answer got =
      on.solve({routine::pivoted_qr, {a * units, matrix(3, 3), matrix::identity(3)}});
  EXPECT_EQ(got.statuses, std::vector(3, status::ok));
  EXPECT_EQ(got.indices, (std::vector<index_list>{{1, 2, 0}, {0, 1, 2}, {0, 1, 2}}));
  expect_near(got.x[0] * got.y[0].block(0, 2, 3, 1) * huge, a.block(0, 0, 3, 1), 30);
}

SHOAL_RUN_ON(pivoting, any_size_backends());

}  // namespace
}  // namespace shoal::testing
