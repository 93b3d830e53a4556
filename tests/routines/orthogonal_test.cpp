// QR and least squares against LAPACK, over shapes, ranks and layouts.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

struct sizes {
  index_t m, n, k;
};

// Tall, square and wide; the tuned and the fixed scopes' sizes; more right-hand sides than a chunk;
// more rows than a float factor absorbs; and sizes past registers and past shared memory.
constexpr sizes shapes[] = {{1, 1, 1},    {5, 1, 2},     {1, 4, 1},   {6, 6, 1},   {3, 8, 2},
                            {12, 7, 3},   {10, 10, 1},   {9, 12, 1},  {32, 4, 1},  {40, 5, 2},
                            {11, 3, 19},  {64, 8, 1},    {20, 20, 1}, {2, 300, 1}, {1100, 3, 1},
                            {256, 16, 1}, {1024, 32, 1}, {70, 65, 2}, {60, 90, 1}, {300, 130, 1}};

/// compute-sanitizer needs many minutes for the SVD of a large matrix. SHOAL_TEST_ENTRIES leaves
/// out the shapes with more entries than it says.
index_t most_entries() {
  const char* limit = std::getenv("SHOAL_TEST_ENTRIES");
  return limit == nullptr ? detail::unbounded : std::stoll(limit);
}

class orthogonal : public on_backend {
 protected:
  template <class Check>
  void for_each_shape(routine what, Check check) {
    int taken = 0;
    for (const sizes s : shapes) {
      if (!on.takes(what, s.m, s.n, s.k) || s.m * s.n > most_entries()) continue;
      const layout order = on.layout_for(next_layout());
      SCOPED_TRACE(describe(s.m, s.n, s.k, order));
      check(s, order);
      ++taken;
    }
    EXPECT_GT(taken, 0);
  }
};

class least_squares : public orthogonal {};

TEST_P(orthogonal, qr_matches_lapack) {
  for_each_shape(routine::qr, [&](sizes s, layout order) {
    const index_t p = std::min(s.m, s.n);
    const std::vector a{random.conditioned(s.m, s.n, p, 3),
                        random.conditioned(s.m, s.n, p, 0.1 / eps),
                        random.conditioned(s.m, s.n, p / 2, 3)};
    const answer got = on.solve({routine::qr, a, {}, order});
    for (std::size_t i = 0; i < a.size(); ++i) {
      EXPECT_EQ(got.statuses[i], status::ok);
      EXPECT_EQ(got.y[i], got.y[i].only(part::upper));
      EXPECT_LT(reference::factor_ratio(a[i], got.x[i], got.y[i], type), ratio_limit);
      EXPECT_LT(reference::orthogonality_ratio(got.x[i], type), ratio_limit);
    }
    // The leading columns alone decide q, so only a tall matrix's condition bounds the difference.
    if (s.m >= s.n) expect_near(got.y[0], reference::lapack_qr(a[0]).r, 100);
  });
}

TEST_P(orthogonal, pivoted_qr_reveals_the_rank) {
  for_each_shape(routine::pivoted_qr, [&](sizes s, layout order) {
    const index_t p = std::min(s.m, s.n);
    const std::vector a{random.normal(s.m, s.n), random.conditioned(s.m, s.n, p, 0.1 / eps),
                        random.conditioned(s.m, s.n, p / 2, 3)};
    const answer got = on.solve({routine::pivoted_qr, a, {}, order});
    index_list columns(s.n);
    std::iota(columns.begin(), columns.end(), 0);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const matrix& r = got.y[i];
      ASSERT_TRUE(std::ranges::is_permutation(got.indices[i], columns));
      matrix permuted(s.m, s.n);
      for (index_t j = 0; j < s.n; ++j) {
        for (index_t row = 0; row < s.m; ++row) permuted(row, j) = a[i](row, got.indices[i][j]);
      }
      EXPECT_EQ(got.statuses[i], status::ok);
      EXPECT_EQ(r, r.only(part::upper));
      EXPECT_LT(reference::factor_ratio(permuted, got.x[i], r, type), ratio_limit);
      EXPECT_LT(reference::orthogonality_ratio(got.x[i], type), ratio_limit);
      for (index_t k = 1; k < p; ++k) {
        EXPECT_LE(std::abs(r(k, k)), 1.001 * std::abs(r(k - 1, k - 1)) + eps * std::abs(r(0, 0)));
      }
    }
    EXPECT_LE(std::abs(got.y[2](p / 2, p / 2)), ratio_limit * eps * a[2].norm());
    if (!reference::is_single(type) && s.m >= s.n) {
      EXPECT_EQ(got.indices[0], reference::lapack_column_order(a[0]));
    }
  });
}

TEST_P(least_squares, of_full_rank_matches_lapack) {
  for_each_shape(routine::lstsq, [&](sizes s, layout order) {
    const index_t p = std::min(s.m, s.n);
    const std::vector a{random.normal(s.m, s.n), random.conditioned(s.m, s.n, p, 2),
                        random.conditioned(s.m, s.n, p, 1 / std::sqrt(eps))};
    const request asked{routine::lstsq, a, several([&] { return random.normal(s.m, s.k); }), order};
    expect_lapack_least_squares(asked, on.solve(asked), type);
  });
}

TEST_P(least_squares, of_lower_rank_has_minimum_norm) {
  for_each_shape(routine::lstsq, [&](sizes s, layout order) {
    const index_t p = std::min(s.m, s.n);
    const std::vector a{random.conditioned(s.m, s.n, p - 1, 10), random.normal(s.m, s.n),
                        random.conditioned(s.m, s.n, p / 2, 10)};
    const request asked{routine::lstsq, a, several([&] { return random.normal(s.m, s.k); }), order};
    const answer got = on.solve(asked);
    expect_lapack_least_squares(asked, got, type);
    EXPECT_EQ(got.ranks, (std::vector<int>{int(p - 1), int(p), int(p / 2)}));
  });
}

SHOAL_RUN_ON(orthogonal, all_backends());
SHOAL_RUN_ON(least_squares, with_compression(all_backends()));

}  // namespace
}  // namespace shoal::testing
