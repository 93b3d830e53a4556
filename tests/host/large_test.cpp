// Batches, right-hand sides and row counts past the limits that launches and floats have.
#include <algorithm>
#include <cmath>
#include <random>

#include "support/memory.hpp"

namespace shoal::testing {
namespace {

class large : public on_executor {
 protected:
  /// For a = [[4, 1], [1, 3]], the solution of side i is (i, 1).
  static std::vector<double> sides(index_t count) {
    std::vector<double> b;
    for (index_t i = 0; i < count; ++i) {
      b.insert(b.end(), {static_cast<double>(4 * i + 1), static_cast<double>(i + 3)});
    }
    return b;
  }

  static index_t wrong_solutions(const std::vector<double>& x) {
    index_t wrong = 0;
    for (index_t i = 0; 2 * i < std::ssize(x); ++i) {
      const auto first = static_cast<double>(i);
      wrong +=
          std::abs(x[2 * i] - first) + std::abs(x[2 * i + 1] - 1) < 1e-14 * (first + 1) ? 0 : 1;
    }
    return wrong;
  }

  placed<double> matrix() const { return {where, {4, 1, 1, 3}}; }
};

TEST_P(large, batches_are_solved_to_the_last_problem) {
  auto a = matrix();
  for (const index_t count : {0, 65535, 65537, 600000}) {
    placed<double> b(where, sides(count));
    const auto shared = batch(a.span(), 1, 2, 2).repeated(count);
    for (const routine what : {routine::solve_spd, routine::solve, routine::lstsq}) {
      placed<double> x(where, 2 * count);
      placed<double> rss(where, count);
      placed<int> ranks(where, count);
      placed<status> statuses(where, count);
      if (what == routine::solve) {
        solve(where, shared, batch(b.span(), count, 2), batch(x.span(), count, 2), statuses.span());
      } else if (what == routine::lstsq) {
        lstsq(where, shared, batch(b.span(), count, 2), batch(x.span(), count, 2),
              batch(rss.span(), count, 1), ranks.span(), statuses.span());
        EXPECT_EQ(std::ranges::count(ranks.fetch(), 2), count);
      } else {
        solve_spd(where, shared, batch(b.span(), count, 2), batch(x.span(), count, 2),
                  statuses.span());
      }
      EXPECT_EQ(wrong_solutions(x.fetch()), 0);
      EXPECT_EQ(std::ranges::count(statuses.fetch(), status::ok), count);
    }
  }
}

TEST_P(large, one_matrix_takes_600000_right_hand_sides_under_one_status) {
  constexpr index_t k = 600000;
  auto a = matrix();
  placed<double> x(where, 2 * k);
  placed<double> rss(where, k);
  placed<int> rank(where, 1);
  placed<status> outcome(where, 1);
  for (const bool spoilt : {false, true}) {
    std::vector<double> values = sides(k);
    if (spoilt) values[k] = NAN;
    placed<double> b(where, values);
    const auto all_b = batch(b.span(), 1, 2, k, col_major);
    const auto all_x = batch(x.span(), 1, 2, k, col_major);
    const auto check = [&] {
      const auto got = x.fetch();
      EXPECT_EQ(outcome.fetch()[0], spoilt ? status::not_finite : status::ok);
      EXPECT_EQ(wrong_solutions(got), spoilt ? k : 0);
    };
    solve_spd(where, batch(a.span(), 1, 2, 2), all_b, all_x, outcome.span());
    check();
    solve(where, batch(a.span(), 1, 2, 2), all_b, all_x, outcome.span());
    check();
    lstsq(where, batch(a.span(), 1, 2, 2), all_b, all_x, batch(rss.span(), 1, k), rank.span(),
          outcome.span());
    check();
    EXPECT_EQ(rank.fetch()[0], spoilt ? 0 : 2);
  }
}

TEST_P(large, rounding_does_not_build_up_over_forty_million_float_rows) {
  constexpr index_t m = 40000000;
  std::vector<float> design(2 * m, 1);
  std::vector<float> response(m);
  std::minstd_rand bits(1);
  std::uniform_real_distribution<float> uniform(0, 1);
  for (index_t i = 0; i < m; ++i) {
    design[2 * i + 1] = uniform(bits);
    response[i] = 1 + 2 * design[2 * i + 1];
  }
  placed<float> a(where, std::move(design));
  placed<float> b(where, std::move(response));
  placed<float> x(where, 2);
  placed<float> rss(where, 1);
  placed<int> rank(where, 1);
  placed<status> outcome(where, 1);
  lstsq(where, batch(a.span(), 1, m, 2), batch(b.span(), 1, m), batch(x.span(), 1, 2),
        batch(rss.span(), 1, 1), rank.span(), outcome.span());
  EXPECT_EQ(outcome.fetch()[0], status::ok);
  EXPECT_EQ(rank.fetch()[0], 2);
  EXPECT_NEAR(x.fetch()[0], 1, 1e-4);
  EXPECT_NEAR(x.fetch()[1], 2, 1e-4);
}

TEST_P(large, rounding_does_not_build_up_along_a_long_float_column) {
  constexpr index_t m = 4000000;
  const double length = double{0.3F} * std::sqrt(m);
  placed<float> a(where, std::vector(m, 0.3F));
  placed<float> result(where, m);
  placed<float> one(where, std::vector{1.0F});
  placed<float> small(where, 1);
  placed<int> rank(where, 1);
  placed<status> outcome(where, 1);
  qr(where, batch(a.span(), 1, m), batch(result.span(), 1, m), batch(small.span(), 1, 1),
     outcome.span());
  EXPECT_NEAR(small.fetch()[0] / length, -1, 1e-4);
  lstsq(where, batch(a.span(), 1, 1, m), batch(one.span(), 1, 1), batch(result.span(), 1, m),
        batch(small.span(), 1, 1), rank.span(), outcome.span());
  EXPECT_NEAR(result.fetch().back() * 0.3 * m, 1, 1e-4);
}

TEST_P(large, rank_loss_is_found_in_the_last_columns_of_a_factor_that_is_tested_in_parts) {
  constexpr index_t n = 1600;
  for (const bool deficient : {false, true}) {
    // Ones on the diagonal and beside it in the last column, which may all but repeat the one
    // before.
    std::vector<double> entries(n * n);
    for (index_t i = 0; i < n; ++i) entries[i * (n + 1)] = 1;
    entries[n * n - n - 1] = 1;
    entries.back() = deficient ? 1e-20 : 0.25;
    placed<double> a(where, std::move(entries));
    placed<double> b(where, std::vector(n, 1.0));
    placed<double> x(where, n);
    placed<double> rss(where, 1);
    placed<int> rank(where, 1);
    placed<status> outcome(where, 1);
    lstsq(where, batch(a.span(), 1, n, n), batch(b.span(), 1, n), batch(x.span(), 1, n),
          batch(rss.span(), 1, 1), rank.span(), outcome.span());
    const std::vector<double> got = x.fetch();
    EXPECT_EQ(rank.fetch()[0], deficient ? n - 1 : n);
    EXPECT_NEAR(got[0], 1, 1e-13);
    EXPECT_NEAR(got[n - 2], deficient ? 0.5 : -3, 1e-13);
    EXPECT_NEAR(got[n - 1], deficient ? 0.5 : 4, 1e-13);
    EXPECT_NEAR(rss.fetch()[0], deficient ? 1 : 0, 1e-13);
  }
}

TEST_P(large, an_empty_batch_needs_no_memory) {
  float* const none = nullptr;
  EXPECT_NO_THROW(cholesky(where, batch(none, 0, 3, 3), batch(none, 0, 3, 3), {}));
  EXPECT_NO_THROW(qr(where, batch(none, 0, 3, 3), batch(none, 0, 3, 3), batch(none, 0, 3, 3), {}));
}

SHOAL_RUN_ON_BOTH(large);

}  // namespace
}  // namespace shoal::testing
