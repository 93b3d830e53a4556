// eigh and svd against LAPACK's values, and by the residuals of their factors.
#include "toolbox/fixture.hpp"

namespace shoal::testing {
namespace {

class spectral : public toolbox {
 protected:
  /// Relative to the largest. A sum of m equal terms can be off by m / 2 eps, in LAPACK too.
  void expect_values(const matrix& got, const matrix& expected, index_t terms) const {
    const double units = std::max(ratio_limit, static_cast<double>(terms) / 2);
    const double allowed = units * eps * expected.adjoint().norm();
    for (index_t i = 0; i < got.rows(); ++i)
      EXPECT_LE(std::abs(got(i) - expected(i)), allowed) << i;
  }

  void expect_factors(const matrix& a, const matrix& u, const matrix& values,
                      const matrix& vh) const {
    // The ratios are defined for a matrix that is not wide.
    if (a.rows() < a.cols()) return expect_factors(a.adjoint(), vh.adjoint(), values, u.adjoint());
    EXPECT_LT(reference::orthogonality_ratio(u, type), ratio_limit);
    EXPECT_LT(reference::orthogonality_ratio(vh.adjoint(), type), ratio_limit);
    if (a.norm() > 0) {
      EXPECT_LT(reference::factor_ratio(a, u * diagonal(values), vh, type), ratio_limit);
    }
  }

  answer check_eigh(std::vector<matrix> a, layout order = layout::row_major,
                    bool in_place = false) const {
    for (matrix& one : a) one = unfolded(one.rounded_to(type), true);
    answer got = on.solve({routine::eigh, lower_triangles(a), {}, order, default_rcond, in_place});
    expect_solved(got);
    for (std::size_t p = 0; p < a.size(); ++p) {
      SCOPED_TRACE(p);
      expect_values(got.values[p], reference::lapack_eigenvalues(a[p]), a[p].rows());
      expect_factors(a[p], got.x[p], got.values[p], got.x[p].adjoint());
      EXPECT_TRUE(std::ranges::is_sorted(got.values[p].entries(), {}, real_part));
    }
    return got;
  }

  answer check_svd(std::vector<matrix> a, layout order = layout::row_major,
                   bool in_place = false) const {
    for (matrix& one : a) one = one.rounded_to(type);
    answer got = on.solve({routine::svd, a, {}, order, default_rcond, in_place});
    expect_solved(got);
    for (std::size_t p = 0; p < a.size(); ++p) {
      SCOPED_TRACE(p);
      const std::vector<number>& values = got.values[p].entries();
      expect_values(got.values[p], reference::lapack_singular_values(a[p]),
                    std::max(a[p].rows(), a[p].cols()));
      expect_factors(a[p], got.x[p], got.values[p], got.y[p]);
      EXPECT_TRUE(std::ranges::is_sorted(values, std::greater{}, real_part));
      EXPECT_GE(values.back().real(), 0);
    }
    return got;
  }

  /// A diagonal matrix that falls from 1 to well below eps.
  matrix grading(index_t n) const {
    matrix grades(n, 1);
    for (index_t i = 0; i < n; ++i)
      grades(i) = std::pow(eps, 1.5 * static_cast<double>(i) / static_cast<double>(n));
    return diagonal(grades);
  }

 private:
  static double real_part(number z) { return z.real(); }
};

class eigenvalues : public spectral {};
class singular_values : public spectral {};
class special_spectra : public spectral {};

TEST_P(eigenvalues, match_lapack) {
  const int taken =
      for_each_shape(routine::eigh, square_shapes, 0, [&](index_t n, index_t, layout order) {
        const matrix basis = random.normal(n, (n + 1) / 2);
        const matrix noise = random.normal(n, n) * (4 * eps);
        check_eigh({random.normal(n, n), basis * basis.adjoint(), matrix::identity(n) - noise},
                   order, n % 2 == 0);
      });
  EXPECT_GT(taken, 0);
}

TEST_P(singular_values, match_lapack_at_any_shape_and_rank) {
  const auto check = [&](index_t m, index_t n, layout order) {
    const index_t p = std::min(m, n);
    check_svd(
        {random.normal(m, n), random.conditioned(m, n, (p + 1) / 2, 1 / eps), matrix(m, n, 1)},
        order, m >= n && n % 2 == 0);
  };
  EXPECT_GT(for_each_shape(routine::svd, square_shapes, 0, check) +
                for_each_shape(routine::svd, oblong_shapes, 0, check),
            0);
}

TEST_P(special_spectra, repeated_eigenvalues_have_orthonormal_vectors) {
  const std::vector<matrix> a{{{2, 2, 2}, {2, 5, 4}, {2, 4, 5}},
                              matrix::identity(3) * 7,
                              matrix(3, 3),
                              diagonal(matrix::column({3, 1, 2}))};
  const std::vector<std::vector<number>> expected{{1, 1, 10}, {7, 7, 7}, {0, 0, 0}, {1, 2, 3}};
  const answer eigen = check_eigh(a);
  const answer singular = check_svd(a);
  for (std::size_t p = 0; p < a.size(); ++p) {
    expect_near(eigen.values[p], matrix::column(expected[p]), 4);
    expect_near(singular.values[p], matrix::column({expected[p].rbegin(), expected[p].rend()}), 4);
  }
}

TEST_P(special_spectra, of_small_integer_matrices_are_found) {
  // These are full of exact zeros, equal columns and repeated values.
  for (const index_t n : {3, 6, 70}) {
    if (!on.takes(routine::svd, n, n, 0)) continue;
    std::vector a(is_emulated() ? 5 : 8000 / (n * n + 16) + 4, matrix(n, n));
    for (matrix& one : a) {
      for (number& entry : one.entries()) {
        entry = random.between(0, n / 2) == 0 ? static_cast<double>(random.between(-1, 1)) : 0.0;
      }
    }
    check_eigh(a);
    check_svd(a);
  }
}

TEST_P(special_spectra, of_graded_matrices_are_found) {
  for_each_shape(routine::svd,
                 std::array{matrix_shape{3, 3}, matrix_shape{11, 11}, matrix_shape{70, 70}}, 0,
                 [&](index_t n, index_t, layout) {
                   const matrix d = grading(n);
                   const matrix a = random.normal(n, n);
                   check_eigh({d * a * d, d * a});
                   check_svd({d * a, a * d});
                 });
}

class large_spectra : public spectral {
 protected:
  /// Random, of lower rank, graded, clustered, sparse and degenerate.
  std::vector<matrix> hard_matrices(index_t n) {
    const matrix basis = random.normal(n, n / 3);
    matrix sparse(n, n);
    matrix banded(n, n);
    for (index_t i = 0; i < n; ++i) {
      sparse(i, random.between(0, n - 1)) = static_cast<double>(random.between(-1, 1));
      banded(i, i) = static_cast<double>(std::abs(i % 21 - 10));
      if (i > 0) banded(i, i - 1) = banded(i - 1, i) = i % 21 == 0 ? std::sqrt(eps) : 1;
    }
    return {random.normal(n, n),
            basis * basis.adjoint(),
            grading(n) * random.normal(n, n) * grading(n),
            matrix::identity(n) - random.normal(n, n) * std::cbrt(eps),
            sparse,
            banded,
            matrix(n, n, 1),
            matrix::identity(n),
            matrix(n, n),
            matrix::identity(n) - random.normal(n, n) * std::sqrt(eps)};
  }
};

TEST_P(large_spectra, of_hard_matrices_are_found_in_a_batch_and_alone) {
  for (const index_t n :
       on.on_gpu ? std::vector<index_t>{50, 65, 97, 128, 259} : std::vector<index_t>{65}) {
    SCOPED_TRACE(n);
    const std::vector<matrix> a = hard_matrices(n);
    check_eigh(a);
    check_eigh({a[5]});
    check_eigh({a[6]});
    check_eigh({a[0], matrix::identity(n) - a[0] * (4 * eps)});
    check_svd(a);
  }
}

TEST_P(large_spectra, keep_their_bits_beside_a_failed_problem) {
  for (const routine what : {routine::eigh, routine::svd}) {
    request asked{what, hard_matrices(70)};
    const answer calm = on.solve(asked);
    asked.a[1](5, 2) = NAN;
    const answer got = on.solve(asked);
    EXPECT_EQ(got.statuses[1], status::not_finite);
    EXPECT_TRUE(got.x[1].all_nan() && got.values[1].all_nan());
    for (const int p : {0, 2, 5}) {
      EXPECT_EQ(got.x[p], calm.x[p]);
      EXPECT_EQ(got.values[p], calm.values[p]);
    }
  }
}

TEST_P(large_spectra, of_flat_blocks_keep_their_vectors_orthogonal) {
  // Past the rank, rounding errors that are all alike are all that is left to reduce.
  const index_t n = on.on_gpu ? 600 : 130;
  const number phase = type == real_type(type) ? 1 : number(0.6, 0.8);
  matrix blocks(n, n);
  for (index_t e = 0; e < n * n; ++e)
    blocks(e % n, e / n) = (e % n < n / 3) == (e / n < n / 3) ? 0.7 : 0.3;
  const matrix shifted = matrix(n, n, 0.3) - matrix::identity(n) * -100;
  check_eigh({blocks, matrix(n, n, 1), shifted});
  check_svd({blocks * diagonal(matrix(n, 1, phase)), matrix(n, n, phase), shifted});
}

TEST_P(large_spectra, of_tall_matrices_are_found_with_and_without_a_qr) {
  for (const index_t m : {71, 139, 140})
    check_svd({random.normal(m, 70), random.conditioned(m, 70, 30, 1 / eps), matrix(m, 70, 1)});
}

TEST_P(large_spectra, of_a_diagonal_matrix_are_found_at_both_ends_of_the_range) {
  constexpr index_t n = 70;
  const bool single = reference::is_single(type);
  matrix values(n, 1);
  for (index_t i = 0; i < n; ++i) values(i) = std::floor(static_cast<double>(i) / 3);
  for (const double scale : {1.0, single ? 0x1p123 : 0x1p1019, single ? 0x1p-149 : 0x1p-1074}) {
    const matrix d = diagonal(values) * scale;
    EXPECT_EQ(on.solve({routine::eigh, {d}}).values[0], values * scale);
    const matrix singular = on.solve({routine::svd, {d}}).values[0];
    for (index_t i = 0; i < n; ++i)
      EXPECT_NEAR(singular(n - 1 - i).real() / scale, values(i).real(), 4 * eps * n / 3) << i;
  }
}

TEST_P(large_spectra, scale_with_the_problem) {
  const double huge = reference::is_single(type) ? 0x1p80 : 0x1p600;
  const matrix a = random.normal(70, 70).rounded_to(type);
  for (const routine what : {routine::eigh, routine::svd}) {
    const answer got = on.solve({what, {a, a * huge, a * (1 / huge)}});
    expect_solved(got);
    EXPECT_EQ(got.values[1], got.values[0] * huge);
    EXPECT_EQ(got.values[2] * huge, got.values[0]);
    EXPECT_EQ(got.x[1], got.x[0]);
    EXPECT_EQ(got.x[2], got.x[0]);
  }
}

TEST_P(large_spectra, take_no_scale_from_the_entries_that_eigh_ignores) {
  constexpr index_t n = 70;
  const double huge = reference::is_single(type) ? 0x1p120 : 0x1p1000;
  const matrix a = unfolded(random.normal(n, n).rounded_to(type), true) * 0x1p-40;
  matrix littered = a;
  for (index_t j = 0; j < n; ++j) {
    for (index_t i = 0; i < j; ++i) littered(i, j) = huge;
    littered(j, j) += number(0, huge);
  }
  for (const layout order : {layout::row_major, layout::col_major}) {
    const answer got = on.solve({routine::eigh, {a, littered}, {}, order});
    expect_solved(got);
    EXPECT_EQ(got.values[1], got.values[0]);
  }
}

TEST_P(large_spectra, of_one_matrix_are_found_by_the_whole_gpu) {
  if (!on.on_gpu) GTEST_SKIP() << "the CPU has one method for these orders";
  const std::vector<matrix> a = hard_matrices(530);
  for (const int p : {0, 3, 6}) check_eigh({a[p]});
  check_eigh({a[5].block(0, 0, 401, 401)});
  check_svd({a[5]});
}

std::vector<backend> chosen_and_staged_routes() {
  std::vector<backend> all = backends_on(detail::route::vendor);
  std::ranges::copy(backends_on(detail::route::blocked), std::back_inserter(all));
  std::ranges::copy_if(batched_backends(), std::back_inserter(all), &backend::on_gpu);
  return all;
}

SHOAL_RUN_ON(large_spectra, chosen_and_staged_routes());
SHOAL_RUN_ON(eigenvalues, square_toolbox_backends());
SHOAL_RUN_ON(singular_values, with_toolbox(all_backends()));
SHOAL_RUN_ON(special_spectra, with_toolbox(any_size_backends()));

}  // namespace
}  // namespace shoal::testing
