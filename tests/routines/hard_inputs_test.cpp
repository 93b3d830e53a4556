// Inputs of the kinds that libraries get wrong: failure, rank loss, Inf and NaN, range, emptiness.
#include <algorithm>
#include <cmath>

#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

constexpr routine all_routines[] = {
    routine::cholesky,    routine::solve_spd,  routine::cholesky_solve, routine::solve_lower,
    routine::solve_upper, routine::lu_factor,  routine::solve,          routine::lu_solve,
    routine::qr,          routine::pivoted_qr, routine::lstsq};

request ask(routine what, const std::vector<matrix>& a, const std::vector<matrix>& b) {
  return {what, a, has_sides(what) ? b : std::vector<matrix>{}};
}

class hard_inputs : public on_backend {
 protected:
  static void expect_failed(const answer& got, std::size_t p, status why) {
    EXPECT_EQ(got.statuses[p], why);
    EXPECT_TRUE(got.x[p].all_nan()) << got.x[p];
    EXPECT_TRUE(got.y[p].all_nan()) << got.y[p];
  }

  static void expect_same(const answer& got, const answer& expected, std::size_t p) {
    EXPECT_EQ(got.statuses[p], status::ok);
    EXPECT_EQ(got.x[p], expected.x[p]);
    EXPECT_EQ(got.y[p], expected.y[p]);
  }

  const double huge = reference::is_single(type) ? 0x1p80 : 0x1p600;
  const matrix positive{{2, 0, 1}, {0, 5, 1}, {1, 1, 3}};
  const matrix side = matrix::column({1, 2, 4});
};

TEST_P(hard_inputs, rank_loss_is_noticed) {
  const answer got =
      on.solve({routine::lstsq, {{{1, 2}, {2, 4}, {3, 6}}, matrix(3, 2)}, {side, side}});
  EXPECT_EQ(got.statuses, std::vector(2, status::ok));
  EXPECT_EQ(got.ranks, (std::vector{1, 0}));
  expect_near(got.x[0], matrix::column({17.0 / 70, 17.0 / 35}));
  expect_near(got.y[0], matrix(1, 1, 5.0 / 14), 64);
  EXPECT_EQ(got.x[1], matrix(2, 1));
  expect_near(got.y[1], matrix(1, 1, 21));
}

TEST_P(hard_inputs, rank_loss_that_the_diagonal_of_r_hides_is_noticed) {
  // Kahan's matrix: its smallest singular value is 2e-5 of the largest, its diagonal above 0.02.
  constexpr index_t n = 12;
  matrix a(n, n);
  for (index_t i = 0; i < n; ++i) {
    for (index_t j = i; j < n; ++j) a(i, j) = std::pow(0.72, i) * (i == j ? 1 : -0.69);
  }
  const request asked{
      routine::lstsq, {a.rounded_to(type)}, {random.normal(n, 1)}, layout::row_major, 1e-3};
  const answer got = on.solve(asked);
  EXPECT_EQ(got.ranks[0], n - 1);
  expect_lapack_least_squares(asked, got, type);
}

TEST_P(hard_inputs, zero_and_repeated_columns_and_rows) {
  for (const bool wide : {false, true}) {
    std::vector a = several([&] { return random.normal(8, 3); });
    for (index_t i = 0; i < 8; ++i) {
      a[0](i, 0) = 0;
      a[1](i, 2) = a[1](i, 0);
      a[2](i, 0) = a[2](i, 1) = a[2](i, 2) = 1;
    }
    for (matrix& one : a) one = wide ? one.adjoint() : one;
    const request asked{routine::lstsq, a, several([&] { return random.normal(a[0].rows(), 2); })};
    const answer got = on.solve(asked);
    EXPECT_EQ(got.ranks, (std::vector{2, 2, 1}));
    expect_lapack_least_squares(asked, got, type);
  }
}

TEST_P(hard_inputs, rcond_sets_the_cut_off) {
  // Singular values 1, 1e-2 and 1e-4.
  request asked{routine::lstsq, {random.conditioned(8, 3, 3, 1e4)}, {random.normal(8, 2)}};
  for (const auto& [rcond, rank] : {std::pair{0.0, 3}, {0.8e-4, 3}, {1.2e-4, 2}, {0.1, 1}}) {
    asked.rcond = rcond;
    const answer got = on.solve(asked);
    EXPECT_EQ(got.ranks[0], rank) << rcond;
    if (rcond > 0) expect_lapack_least_squares(asked, got, type);
  }
}

TEST_P(hard_inputs, a_cut_off_of_zero_survives_an_exactly_zero_pivot) {
  const matrix a{{4, 4, 2, 4}, {2, 2, 1, 2}, {6, 0, 0, 8}};
  const matrix b = matrix::column({2, 1, 3});
  const answer got = on.solve({routine::lstsq, {a}, {b}, layout::row_major, 0});
  EXPECT_EQ(got.statuses[0], status::ok);
  EXPECT_LT(reference::solve_ratio(a, b, got.x[0], type), ratio_limit);
}

TEST_P(hard_inputs, a_cut_off_below_rounding_drops_what_is_smaller_still) {
  // LAPACK's SVD changes its method past order 25.
  for (const index_t n : {4, 40, 70}) {
    if (!on.takes(routine::lstsq, n, n, 1)) continue;
    for (const auto& [last, rcond] : {std::pair{0.0, 0.0}, {eps * eps, eps / 1000}}) {
      matrix a = matrix::identity(n);
      a(n - 1, n - 1) = last;
      matrix x(n, 1, 1);
      const answer got = on.solve({routine::lstsq, {a}, {x}, layout::row_major, rcond});
      x(n - 1, 0) = 0;
      EXPECT_EQ(got.statuses[0], status::ok);
      EXPECT_EQ(got.ranks[0], n - 1) << "rcond " << rcond;
      EXPECT_LT(reference::solve_ratio(matrix::identity(n), x, got.x[0], type), ratio_limit);
    }
  }
}

TEST_P(hard_inputs, failure_reaches_the_status) {
  const std::vector<matrix> a{{{4, 2}, {2, 10}},
                              {{1, 3}, {3, 9}},
                              {{4, NAN}, {NAN, 10}},
                              {{-1, 0}, {0, NAN}},
                              {{1, huge}, {huge, 1}}};
  const std::vector b(a.size(), matrix::column({6, 12}));
  for (const routine what : {routine::cholesky, routine::solve_spd}) {
    const answer got = on.solve(ask(what, a, b));
    EXPECT_EQ(got.statuses[0], status::ok);
    expect_near(got.x[0], has_sides(what) ? matrix(2, 1, 1) : matrix{{2, 0}, {1, 3}}, 2);
    expect_failed(got, 1, status::not_positive_definite);
    expect_failed(got, 2, status::not_finite);
    expect_failed(got, 3, status::not_finite);
    expect_failed(got, 4, status::not_positive_definite);
  }
}

TEST_P(hard_inputs, a_zero_pivot_is_singular) {
  const matrix good{{2, 1}, {0, 4}};
  const std::vector b{matrix::column({4, 8}), matrix::column({1, 1}), matrix::column({5, 4})};
  const answer got = on.solve({routine::solve_upper, {good, {{1, 2}, {0, 0}}, good}, b});
  EXPECT_EQ(got.x[0], matrix::column({1, 2}));
  expect_failed(got, 1, status::singular);
  EXPECT_EQ(got.x[2], matrix::column({2, 1}));
  for (const routine what : {routine::solve_lower, routine::cholesky_solve, routine::lu_solve}) {
    expect_failed(on.solve(what, {{0, 0}, {1, 1}}, b[0]), 0, status::singular);
  }
}

TEST_P(hard_inputs, one_problem_does_not_change_its_neighbours_by_a_bit) {
  for (const routine what : all_routines) {
    // The last is of lower rank, which takes least squares down its other path.
    std::vector a(5, positive);
    a[4] = what == routine::lstsq ? matrix(3, 3, 1) : positive * 3;
    const std::vector b(5, side);
    const answer calm = on.solve(ask(what, a, b));
    a[1] = matrix(3, 3, NAN);
    a[3] = random.conditioned(3, 3, 2, 10).only(part::upper) - positive * eps;
    const answer stormy = on.solve(ask(what, a, b));
    for (const std::size_t p : {0, 2, 4}) expect_same(stormy, calm, p);
  }
}

TEST_P(hard_inputs, every_inf_or_nan_that_is_read_gives_not_finite) {
  for (const routine what : all_routines) {
    SCOPED_TRACE(std::string(name(what)));
    std::vector<matrix> a;
    std::vector<matrix> b;
    std::vector<bool> read;
    for (const double bad : {INFINITY, -INFINITY, NAN}) {
      for (index_t i = 0; i < 3; ++i) {
        for (index_t j = 0; j < 4; ++j) {
          a.push_back({{2, 0, 1}, {1, 5, 0}, {0, 1, 3}});
          b.push_back(side);
          const bool imaginary = !reference::is_real(type) && (i + j) % 2 == 1;
          (j < 3 ? a.back()(i, j) : b.back()(i)) = imaginary ? reference::number(1, bad) : bad;
          const bool whole = what >= routine::lu_factor;
          read.push_back(j == 3 ? has_sides(what)
                                : whole || (what == routine::solve_upper ? i <= j : i >= j));
        }
      }
    }
    const answer got = on.solve(ask(what, a, b));
    for (std::size_t p = 0; p < a.size(); ++p) {
      if (read[p]) expect_failed(got, p, status::not_finite);
      EXPECT_EQ(got.statuses[p] == status::ok, !read[p]) << a[p];
      EXPECT_TRUE(what != routine::lstsq || got.ranks[p] == 0);
    }
  }
}

TEST_P(hard_inputs, a_result_that_overflows_gives_not_finite) {
  for (const routine what : all_routines) {
    if (!has_sides(what)) continue;
    expect_failed(on.solve(what, positive * (1 / huge), side * huge), 0, status::not_finite);
  }
}

TEST_P(hard_inputs, scaling_the_problem_scales_the_results) {
  for (const routine what : all_routines) {
    // The factors of LU hold l, which does not scale, beside u, which does.
    if (what == routine::lstsq || what == routine::lu_factor || what == routine::lu_solve) continue;
    SCOPED_TRACE(std::string(name(what)));
    const matrix a = random.spd(3, 10);
    const matrix b = random.normal(3, 1);
    const answer got =
        on.solve(ask(what, {a, a * huge, a * (1 / huge)}, {b, b * huge, b * (1 / huge)}));
    for (const auto& [p, scale] : {std::pair{1, huge}, {2, 1 / huge}}) {
      double factor = what == routine::cholesky ? std::sqrt(scale) : 1;
      if (what == routine::cholesky_solve) factor = 1 / scale;
      EXPECT_EQ(got.statuses[p], status::ok);
      expect_near(got.x[p], got.x[0] * factor);
      expect_near(got.y[p], got.y[0] * scale);
    }
  }
}

TEST_P(hard_inputs, scaling_a_matrix_scales_its_u) {
  const matrix a = random.normal(3, 3);
  const answer got = on.solve({routine::lu_factor, {a, a * huge, a * (1 / huge)}});
  const auto l = [&](int p) { return got.x[p] - got.x[p].only(part::upper); };
  for (const auto& [p, scale] : {std::pair{1, huge}, {2, 1 / huge}}) {
    expect_near(l(p), l(0));
    expect_near(got.x[p].only(part::upper), got.x[0].only(part::upper) * scale);
    const answer solved = on.solve({.what = routine::lu_solve,
                                    .a = {got.x[p]},
                                    .b = {side * scale},
                                    .pivots = {got.indices[p]}});
    EXPECT_LT(reference::solve_ratio(a, side, solved.x[0], type), ratio_limit);
  }
}

TEST_P(hard_inputs, scaling_least_squares_scales_the_results) {
  for (const auto& [m, n, rank] :
       {std::array<index_t, 3>{8, 3, 3}, {8, 3, 2}, {3, 8, 3}, {3, 8, 2}}) {
    const matrix a = random.conditioned(m, n, rank, 3);
    const matrix b = random.normal(m, 2);
    const double root = std::sqrt(huge);
    const std::vector<std::pair<double, double>> scales{{1, 1},
                                                        {huge, huge},
                                                        {1 / huge, 1 / huge},
                                                        {huge, 1},
                                                        {1 / huge, 1},
                                                        {1, 1 / huge},
                                                        {1, huge},
                                                        {root, root},
                                                        {1 / root, 1 / root},
                                                        {1 / root, 1 / huge}};
    request asked{routine::lstsq, {}};
    for (const auto& [of_a, of_b] : scales) {
      asked.a.push_back(a * of_a);
      asked.b.push_back(b * of_b);
    }
    const answer got = on.solve(asked);
    for (std::size_t p = 0; p < scales.size(); ++p) {
      const auto [of_a, of_b] = scales[p];
      EXPECT_EQ(got.statuses[p], status::ok) << p;
      EXPECT_EQ(got.ranks[p], rank) << p;
      expect_near(got.x[p] * (of_a / of_b), got.x[0], 64);
      if (of_b <= root && of_b >= 1 / root) expect_near(got.y[p] * (1 / of_b / of_b), got.y[0], 64);
    }
  }
}

TEST_P(hard_inputs, each_column_keeps_its_own_scale) {
  const matrix a = random.conditioned(8, 3, 3, 3);
  const matrix units{{huge, 0, 0}, {0, 1, 0}, {0, 0, 1 / huge}};
  const answer factors = on.solve({routine::qr, {a, a * units}});
  expect_near(factors.x[1], factors.x[0]);
  expect_near(factors.y[1].block(0, 2, 3, 1) * huge, factors.y[0].block(0, 2, 3, 1));

  const matrix b = random.normal(8, 2);
  const answer fits = on.solve({routine::lstsq, {a, a}, {b, b * matrix{{huge, 0}, {0, 1 / huge}}}});
  expect_near(fits.x[1] * matrix{{1 / huge, 0}, {0, huge}}, fits.x[0], 64);
}

TEST_P(hard_inputs, empty_sizes_succeed) {
  const answer no_rows = on.solve(routine::lstsq, matrix(0, 2), matrix(0, 1));
  EXPECT_EQ(no_rows.statuses[0], status::ok);
  EXPECT_EQ(no_rows.x[0], matrix(2, 1));
  EXPECT_EQ(no_rows.y[0], matrix(1, 1));
  EXPECT_EQ(no_rows.ranks[0], 0);

  const answer no_columns = on.solve(routine::lstsq, matrix(2, 0), matrix::column({3, 4}));
  EXPECT_EQ(no_columns.statuses[0], status::ok);
  EXPECT_EQ(no_columns.y[0], matrix(1, 1, 25));
  EXPECT_EQ(no_columns.ranks[0], 0);

  for (const routine what : all_routines) {
    EXPECT_EQ(on.solve(what, matrix(0, 0), matrix(0, 1)).statuses[0], status::ok);
    EXPECT_EQ(on.solve(what, positive, matrix(3, 0)).statuses[0], status::ok);
  }
  EXPECT_EQ(on.solve(routine::lstsq, matrix(3, 3, 1), matrix(3, 0)).ranks[0], 1);
}

TEST_P(hard_inputs, a_result_may_overwrite_its_input) {
  for (const routine what : all_routines) {
    if (what == routine::lstsq) continue;
    request asked = ask(what, several([&] { return random.spd(3); }),
                        several([&] { return random.normal(3, 1); }));
    const answer apart = on.solve(asked);
    asked.in_place = true;
    const answer in_place = on.solve(asked);
    for (std::size_t p = 0; p < asked.a.size(); ++p) expect_same(in_place, apart, p);
  }
}

TEST_P(hard_inputs, seeded_random_least_squares_problems_match_lapack) {
  for (int trial = 0; trial < 6; ++trial) {
    const index_t m = random.between(1, 30);
    const index_t n = random.between(1, 12);
    const index_t k = random.between(1, 3);
    const auto a =
        several([&] { return random.conditioned(m, n, random.between(0, std::min(m, n)), 100); });
    const request asked{routine::lstsq, a, several([&] { return random.normal(m, k); }),
                        next_layout()};
    SCOPED_TRACE(describe(m, n, k, asked.order));
    expect_lapack_least_squares(asked, on.solve(asked), type);
  }
}

SHOAL_RUN_ON(hard_inputs, with_compression(any_size_backends()));

}  // namespace
}  // namespace shoal::testing
