// The regression's arguments, threads and large sizes, through the public API.
#include <algorithm>
#include <cmath>

#include "reference/scoped_setting.hpp"
#include "support/errors.hpp"
#include "support/memory.hpp"

namespace shoal::testing {
namespace {

TEST(regression_arguments, that_are_wrong_are_named) {
  std::vector<double> x(24), y(12), coef(9), factors(3 * factor_size(3));
  std::vector<float> single(12);
  std::vector<status> statuses(3);
  const regression_rows rows{batch(x, 3, 4, 2), batch(y, 3, 4)};
  const regression_results results{.coef = batch(coef, 3, 3), .statuses = statuses};
  const auto refused = [&](const char* words, auto change, regression_options options = {}) {
    regression_rows from = rows;
    regression_results to = results;
    change(from, to);
    expect_error(words, [&] { regress(cpu{}, from, to, options); });
  };
  const auto as_is = [](regression_rows&, regression_results&) {};
  const std::vector<index_t> offsets{0, 1, 2, 2}, order{0, 12};
  using from = regression_rows&;
  using to = regression_results&;
  refused("shoal::regress: x is not given", [](from r, to) { r.x = {}; });
  refused("y is not given", [](from r, to) { r.y = {}; });
  refused("coef is not given", [](from, to r) { r.coef = {}; });
  refused("weights holds float; expected double",
          [&](from r, to) { r.weights = batch(single, 3, 4); });
  refused("coef is a batch of 3, each 3 x 1; expected a batch of 3, each 2 x 1", as_is, {false});
  refused("p overlaps coef", [](from, to r) { r.p = r.coef; });
  refused("resid overlaps y", [&](from, to r) { r.resid = batch(y, 3, 4); });
  refused("statuses has 0 entries", [](from, to r) { r.statuses = {}; });
  refused("ridge is -1", as_is, {.ridge = -1});
  refused("min_nobs is -2", as_is, {.min_nobs = -2});
  refused("order is given without offsets", [&](from r, to) { r.order = order; });
  refused("expected a batch of 1, each 4 x 2", [&](from r, to) { r.offsets = offsets; });
  refused("order[1] is 12; expected 0 to 11", [&](from r, to) {
    r = {batch(x, 1, 12, 2), batch(y, 1, 12), {}, offsets, order};
  });
  refused("at most 512 coefficients",
          [&](from r, to) { r.x = batch_view<double>{x.data(), 3, 4, 512, 0, 0, 0}; });

  const auto all = batch(factors, 3, factor_size(3));
  expect_error(
      "shoal::add_rows: factors is a batch of 3, each 12 x 1; expected a batch of 3, each 8 x 1",
      [&] { add_rows(cpu{}, rows, all, false); });
  expect_error("factors overlaps others", [&] { merge_factors(cpu{}, all, all); });
  expect_error("factors is a batch of 3, each 10 x 1",
               [&] { solve_factors(cpu{}, batch(factors, 3, 10), results); });
}

class large_regression : public on_executor {};

TEST_P(large_regression, succeeds_on_empty_sizes) {
  placed<float> none(where, 0), coef(where, 2);
  placed<status> statuses(where, 1);
  const auto fit = [&](index_t count, index_t m) {
    regress(where, {batch(none.span(), count, m, 1), batch(none.span(), count, m)},
            {.coef = batch(coef.span(), count, 2), .statuses = statuses.span()});
  };
  fit(0, 3);
  EXPECT_EQ(coef.fetch()[0], -7);
  fit(1, 0);
  EXPECT_EQ(statuses.fetch()[0], status::too_few_rows);
}

TEST_P(large_regression, gives_each_of_many_groups_its_own_line_and_leverages) {
  // More groups than the inverses in flight, with a huge one among them.
  constexpr index_t count = 600000;
  std::vector<index_t> ends{0};
  std::vector<float> x, y;
  for (index_t g = 0; g < count; ++g) {
    for (index_t i = 0; i < (g == count - 9 ? 300000 : 3); ++i) {
      x.push_back(static_cast<float>(i % 3));
      y.push_back(static_cast<float>(g + 4096 * (i % 3)));
    }
    ends.push_back(std::ssize(y));
  }
  const index_t m = ends.back();
  placed<float> xs(where, x), ys(where, y), coef(where, 2 * count), leverage(where, m);
  placed<index_t> offsets(where, ends);
  placed<status> statuses(where, count);
  regress(where,
          {.x = batch(xs.span(), 1, m), .y = batch(ys.span(), 1, m), .offsets = offsets.span()},
          {.coef = batch(coef.span(), count, 2),
           .leverage = batch(leverage.span(), 1, m),
           .statuses = statuses.span()});
  EXPECT_EQ(std::ranges::count(statuses.fetch(), status::ok), count);
  const std::vector<float> lines = coef.fetch();
  const std::vector<float> hats = leverage.fetch();
  for (index_t g = 0; g < count; ++g) {
    ASSERT_NEAR(lines[2 * g], g, 0.4) << g;
    ASSERT_NEAR(lines[2 * g + 1], 4096, 0.4) << g;
    ASSERT_NEAR(hats[ends[g] + 1] * static_cast<float>(ends[g + 1] - ends[g]), 1, 1e-5) << g;
  }
}

TEST_P(large_regression, takes_long_responses_to_a_shared_design_in_waves) {
  // Their slots would take 20 MB. Row i has a 1 in column i % n, and response g is g times that.
  constexpr index_t count = 8500, m = 1040, n = 16;
  std::vector<float> x(m * n), y(count * m);
  for (index_t i = 0; i < m; ++i) {
    x[i * n + i % n] = 1;
    for (index_t g = 0; g < count; ++g) y[g * m + i] = static_cast<float>(g * (i % n));
  }
  y.back() = NAN;
  placed<float> xs(where, x), ys(where, y), coef(where, count * n);
  placed<index_t> nobs(where, count);
  placed<status> statuses(where, count);
  regress(where, {batch(xs.span(), 1, m, n).repeated(count), batch(ys.span(), count, m)},
          {.coef = batch(coef.span(), count, n), .nobs = nobs.span(), .statuses = statuses.span()},
          {.intercept = false});
  EXPECT_EQ(std::ranges::count(statuses.fetch(), status::ok), count);
  EXPECT_EQ(nobs.fetch().back(), m - 1);
  const std::vector<float> got = coef.fetch();
  for (index_t i = 0; i < count * n; ++i) {
    const index_t expected = i / n * (i % n);
    ASSERT_NEAR(got[i], expected, 1e-6) << i;
  }
}

TEST_P(large_regression, finds_a_constant_column_after_thousands_of_pieces) {
  constexpr index_t m = 5;
  placed<double> x(where, {0, 1, 0.1, 1, 0, 0.1, 1, 0, 0.1, 0, 1, 0.1, 1, 0, 0.1});
  placed<double> y(where, {1, 3, 3.5, 1.25, 2.5}), coef(where, 4);
  placed<double> factor(where, std::vector<double>(factor_size(4)));
  placed<int> rank(where, 1);
  placed<status> statuses(where, 1);
  const auto factors = batch(factor.span(), 1, factor_size(4));
  for (int piece = 0; piece < 20000; ++piece) {
    add_rows(where, {batch(x.span(), 1, m, 3), batch(y.span(), 1, m)}, factors);
  }
  solve_factors(
      where, factors,
      {.coef = batch(coef.span(), 1, 4), .ranks = rank.span(), .statuses = statuses.span()});
  EXPECT_EQ(rank.fetch()[0], 2);
  EXPECT_NEAR(coef.fetch()[1], 1.875, 1e-10);
}

TEST_P(large_regression, builds_up_no_rounding_and_has_the_same_bits_on_any_threads) {
  constexpr index_t m = 40000000;
  std::vector<float> x(m), y(m);
  for (index_t i = 0; i < m; ++i) {
    x[i] = static_cast<float>(i * 2654435761 % (1 << 24)) * 0x1p-24F;
    y[i] = 1 + 2 * x[i];
  }
  placed<float> xs(where, std::move(x)), ys(where, std::move(y)), coef(where, 2), error(where, 2);
  placed<status> statuses(where, 1);
  const auto fit = [&](const char* threads) {
    const reference::scoped_setting setting("SHOAL_NUM_THREADS", threads);
    regress(where, {batch(xs.span(), 1, m), batch(ys.span(), 1, m)},
            {.coef = batch(coef.span(), 1, 2),
             .std_error = batch(error.span(), 1, 2),
             .statuses = statuses.span()});
    return std::pair(coef.fetch(), error.fetch());
  };
  const auto first = fit("2");
  EXPECT_NEAR(first.first[0], 1, 1e-6);
  EXPECT_NEAR(first.first[1], 2, 1e-6);
  EXPECT_EQ(fit("5"), first);
}

SHOAL_RUN_ON_BOTH(large_regression);

}  // namespace
}  // namespace shoal::testing
