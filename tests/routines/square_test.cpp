// Cholesky, LU and the square solves against LAPACK, over sizes and layouts.
#include <algorithm>
#include <cmath>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

struct sizes {
  index_t n, k;
};

// Each side of the mesh boundaries, the tuned sizes, the fixed scopes' sizes, more right-hand sides
// than one chunk, and sizes past registers and past shared memory.
constexpr sizes square_sizes[] = {{1, 1},  {2, 3},  {3, 1},  {6, 1},   {7, 2},  {10, 1},
                                  {12, 3}, {5, 19}, {16, 1}, {17, 4},  {20, 1}, {32, 1},
                                  {33, 1}, {64, 1}, {65, 2}, {128, 1}, {260, 2}};

class square : public on_backend {
 protected:
  /// Calls `check(n, k, layout)` for each size that the back end takes.
  template <class Check>
  void for_each_size(routine what, Check check) {
    int taken = 0;
    for (const auto [n, k] : square_sizes) {
      if (!on.takes(what, n, n, k)) continue;
      const layout order = on.layout_for(next_layout());
      SCOPED_TRACE(describe(n, n, k, order));
      check(n, k, order);
      ++taken;
    }
    EXPECT_GT(taken, 0);
  }

  /// With NaN wherever the routine must not read.
  static std::vector<matrix> only(part kept, std::vector<matrix> all) {
    for (matrix& a : all) a = a.only(kept, {NAN, NAN});
    return all;
  }

  void expect_solved(const std::vector<matrix>& a, const std::vector<matrix>& b,
                     const answer& got) {
    for (std::size_t p = 0; p < a.size(); ++p) {
      EXPECT_EQ(got.statuses[p], status::ok);
      EXPECT_LT(reference::solve_ratio(a[p], b[p], got.x[p], type), ratio_limit);
    }
  }
};

TEST_P(square, cholesky_matches_lapack) {
  for_each_size(routine::cholesky, [&](index_t n, index_t /*k*/, layout order) {
    const auto a = several([&] { return random.spd(n); });
    const answer got = on.solve({routine::cholesky, only(part::lower, a), {}, order});
    for (std::size_t p = 0; p < a.size(); ++p) {
      EXPECT_EQ(got.statuses[p], status::ok);
      EXPECT_EQ(got.x[p], got.x[p].only(part::lower));
      EXPECT_LT(reference::factor_ratio(a[p], got.x[p], got.x[p].adjoint(), type), ratio_limit);
      expect_near(got.x[p], reference::lapack_cholesky(a[p]), 100);
    }
  });
}

TEST_P(square, solve_spd_is_backward_stable_even_when_ill_conditioned) {
  for_each_size(routine::solve_spd, [&](index_t n, index_t k, layout order) {
    const std::vector a{random.spd(n, 2), random.spd(n, 1 / std::sqrt(eps)),
                        random.spd(n, 0.01 / eps)};
    const auto b = several([&] { return random.normal(n, k); });
    expect_solved(a, b, on.solve({routine::solve_spd, only(part::lower, a), b, order}));
  });
}

TEST_P(square, a_lone_small_spd_system_is_solved_or_reported) {
  // On the GPU it takes one thread, where a batch of its size takes several lanes.
  for (const index_t n : {3, 6, 8}) {
    if (!on.takes(routine::solve_spd, n, n, 1)) continue;
    const layout order = on.layout_for(next_layout());
    std::vector a{random.spd(n, 1 / std::sqrt(eps))};
    const std::vector b{random.normal(n, 1)};
    expect_solved(a, b, on.solve({routine::solve_spd, only(part::lower, a), b, order}));
    a[0](n - 1, n - 1) = -1;
    const answer got = on.solve({routine::solve_spd, a, b, order});
    EXPECT_EQ(got.statuses[0], status::not_positive_definite);
    EXPECT_TRUE(got.x[0].all_nan());
  }
}

TEST_P(square, cholesky_solve_uses_a_kept_factor) {
  for_each_size(routine::cholesky_solve, [&](index_t n, index_t k, layout order) {
    const auto a = several([&] { return random.spd(n); });
    const auto b = several([&] { return random.normal(n, k); });
    std::vector<matrix> l(a.size());
    std::transform(a.begin(), a.end(), l.begin(), reference::lapack_cholesky);
    expect_solved(a, b, on.solve({routine::cholesky_solve, only(part::lower, l), b, order}));
  });
}

TEST_P(square, solve_triangular_reads_one_triangle) {
  for (const part kept : {part::lower, part::upper}) {
    const routine what = kept == part::lower ? routine::solve_lower : routine::solve_upper;
    for_each_size(what, [&](index_t n, index_t k, layout order) {
      const auto t = several([&] {
        matrix a = random.normal(n, n).only(kept);
        // A diagonal of any sign or phase, large enough that the solution stays in range.
        for (index_t i = 0; i < n; ++i) a(i, i) *= std::sqrt(n) / std::abs(a(i, i));
        return a.rounded_to(type);
      });
      const auto b = several([&] { return random.normal(n, k); });
      expect_solved(t, b, on.solve({what, only(kept, t), b, order}));
    });
  }
}

/// The ratio of p a - l u (xGET01). Also expects no multiplier to be larger than pivoting allows.
double lu_ratio(matrix a, const matrix& lu, const index_list& pivots, scalar_type type) {
  matrix l = lu.only(part::lower);
  for (index_t k = 0; k < a.rows(); ++k) {
    if (pivots[k] < k || pivots[k] >= a.rows()) return NAN;
    l(k, k) = 1;
    for (index_t j = 0; j < a.cols(); ++j) std::swap(a(k, j), a(pivots[k], j));
  }
  const double most = reference::is_real(type) ? 1 : std::sqrt(2.001);
  EXPECT_TRUE(std::ranges::all_of(l.entries(), [&](auto z) { return std::abs(z) <= most; }));
  return reference::factor_ratio(a, l, lu.only(part::upper), type);
}

TEST_P(square, lu_factor_matches_lapack) {
  for_each_size(routine::lu_factor, [&](index_t n, index_t /*k*/, layout order) {
    // The last has one large entry in each row, so that rounding cannot change its pivots.
    std::vector a = several([&] { return random.normal(n, n); });
    for (index_t i = 0; i < n; ++i) a[2](i, (i + n / 3) % n) = static_cast<double>(8 * n);
    const answer got = on.solve({routine::lu_factor, a, {}, order});
    for (std::size_t p = 0; p < a.size(); ++p) {
      EXPECT_EQ(got.statuses[p], status::ok);
      EXPECT_LT(lu_ratio(a[p], got.x[p], got.indices[p], type), ratio_limit);
    }
    EXPECT_EQ(got.indices[2], reference::lapack_lu(a[2]).pivots);
  });
}

TEST_P(square, lu_solve_uses_kept_factors) {
  for_each_size(routine::lu_solve, [&](index_t n, index_t k, layout order) {
    const auto a = several([&] { return random.normal(n, n); });
    request asked{routine::lu_solve, {}, several([&] { return random.normal(n, k); }), order};
    for (const matrix& one : a) {
      const auto [lu, pivots] = reference::lapack_lu(one);
      asked.a.push_back(lu);
      asked.pivots.push_back(pivots);
    }
    expect_solved(a, asked.b, on.solve(asked));
  });
}

TEST_P(square, general_solve_is_backward_stable_even_when_ill_conditioned) {
  for_each_size(routine::solve, [&](index_t n, index_t k, layout order) {
    std::vector a{random.normal(n, n), random.conditioned(n, n, n, 0.01 / eps),
                  random.normal(n, n)};
    for (index_t i = 0; i < n && n > 1; ++i) a[2](i, i) = 0;
    const auto b = several([&] { return random.normal(n, k); });
    expect_solved(a, b, on.solve({routine::solve, a, b, order}));
  });
}

std::vector<backend> square_backends() {
  auto all = all_backends();
  std::erase_if(all, [](const backend& b) {
    return std::ranges::none_of(
        square_sizes, [&](sizes s) { return b.takes(routine::solve_spd, s.n, s.n, s.k); });
  });
  return all;
}

SHOAL_RUN_ON(square, square_backends());

}  // namespace
}  // namespace shoal::testing
