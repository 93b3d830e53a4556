// The batched regression against the textbook, in every layout, and on hard inputs.
#include <algorithm>
#include <cmath>

#include "support/errors.hpp"
#include "support/regression.hpp"

namespace shoal::testing {
namespace {

constexpr auto hc1 = standard_errors::hc1;

bool all_nan(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double x) { return std::isnan(x); });
}

TEST_P(regression, matches_the_textbook_with_holes_and_weights) {
  for (const index_t m : {20, 64, 97, 1024, 1025, 2500}) {
    for (const bool weighted : {false, true}) {
      const fit_request asked{
          {make(m, 4, 0, weighted), make(m, 4, 0.03, weighted), make(m, 4, 0.03, weighted)}};
      expect_textbook(asked);
    }
  }
}

TEST_P(regression, takes_any_number_of_columns_with_or_without_an_intercept) {
  for (const index_t p : {1, 5, 7, 15, 34}) {
    expect_textbook({{make(150, p), make(150, p, 0.005)}, arranged::apart, {.intercept = p != 5}});
  }
  const fit mean = run({{table{{}, {1, 2, 6}}}})[0];
  EXPECT_NEAR(mean.coef.at(0), 3, 8 * eps);
  EXPECT_EQ(mean.r2, 0);
  EXPECT_TRUE(std::isnan(mean.f));
  const fit nothing = run({{table{{}, {3, 4}}}, arranged::apart, {.intercept = false}})[0];
  EXPECT_EQ(std::tuple(nothing.outcome, nothing.rss, nothing.resid),
            std::tuple(status::ok, 25.0, std::vector{3.0, 4.0}));
}

TEST_P(regression, gives_robust_errors_and_ridge) {
  for (const arranged as : {arranged::apart, arranged::shared, arranged::shuffled}) {
    const std::vector tables{make(40, 4, 0.02, true),
                             make(as == arranged::shuffled ? 1300 : 40, 4, 0.02, true)};
    expect_textbook({tables, as, {}, hc1});
    expect_textbook({tables, as, {.ridge = 30}, hc1});
  }
  expect_textbook({{make(1100, 5)}, arranged::apart, {.intercept = false}, hc1});
  expect_textbook({{make(3, 5)}, arranged::apart, {.intercept = false, .ridge = 2, .min_nobs = 0}});
}

TEST_P(regression, shares_a_design_among_responses_with_and_without_holes) {
  for (const index_t m : {50, 200, 2100}) {
    fit_request asked{{make(m, 4, m == 50 ? 0 : 0.01, m == 200)}, arranged::shared};
    for (int more = 0; more < 9; ++more) {
      table& next = asked.tables.emplace_back(make(m, 4, 0, m == 200));
      for (index_t i = 0; i < m; ++i) {
        const double x = asked.tables[0].x[more % 4][i];
        if (!std::isnan(x)) next.y[i] = static_cast<float>(next.y[i] + x);
      }
    }
    asked.tables[2].y[m - 1] = asked.tables[5].y[0] = asked.tables[9].y[m / 2] = NAN;
    expect_textbook(asked);

    const std::vector<fit> before = run(asked);
    asked.tables[3].y[7] = NAN;
    asked.tables[5].y[0] = 1;
    const std::vector<fit> after = run(asked);
    for (const int g : {0, 1, 2, 4, 6, 9}) EXPECT_TRUE(identical(before[g], after[g])) << g;
  }
}

TEST_P(regression, takes_groups_of_any_lengths_in_any_order) {
  fit_request asked;
  for (const index_t m : {30, 1025, 2048, 25, 1024, 3100, 40, 1030, 33, 70, 21}) {
    asked.tables.push_back(make(m, 4, 0.02, true));
  }
  for (const arranged as : {arranged::groups, arranged::shuffled}) {
    asked.as = as;
    expect_textbook(asked);
  }
  // A group's bits do not depend on where it stands, on its neighbours, or on the lanes' turns.
  const std::vector<fit> before = run(asked);
  std::ranges::reverse(asked.tables);
  asked.tables.push_back(make(0, 4, 0, true));
  asked.turns = turn_order::shuffled;
  const std::vector<fit> after = run(asked);
  for (int g = 0; g < 11; ++g) EXPECT_TRUE(identical(before[g], after[10 - g])) << g;
  EXPECT_EQ(after[11].outcome, status::too_few_rows);
}

TEST_P(regression, takes_thousands_of_problems_in_each_layout) {
  // That many give each kind of call a kernel of its own on the GPU, with several fits in a warp.
  const int count = on.on == fitter::place::gpu ? 2100 : 9;
  const auto check = [&](index_t p, bool weighted, fit_request asked) {
    const bool uneven = asked.as == arranged::groups || asked.as == arranged::shuffled;
    for (int g = 0; g < count; ++g) {
      asked.tables.push_back(make(uneven ? 40 + g % 53 : 70, p, g % 2 == 1 ? 0.01 : 0, weighted));
    }
    SCOPED_TRACE(std::to_string(p) + " regressors");
    expect_textbook(asked);
  };
  check(4, false, {});
  check(1, false, {});
  check(7, false, {.tables = {}, .as = arranged::shared});
  check(3, false, {.tables = {}, .as = arranged::groups, .by_columns = true});
  check(5, true, {.tables = {}, .options = {.intercept = false}, .by_columns = true});
  check(10, true, {.tables = {}, .as = arranged::shuffled, .options = {.ridge = 3}});
  check(2, true, {.tables = {}, .as = arranged::shared, .by_factors = true});
}

TEST_P(regression, takes_tens_of_thousands_of_narrow_problems) {
  // On the GPU that many take one lane each if they share a design, and two if they are tiny.
  const int count = on.on == fitter::place::gpu ? 32800 : 9;
  for (const auto& [p, as] : {std::pair(3, arranged::shared), {1, arranged::apart}}) {
    fit_request asked{.tables = {}, .as = as};
    for (int g = 0; g < count; ++g) asked.tables.push_back(make(27, p, g % 64 > 40 ? 0.02 : 0));
    expect_textbook(asked);
  }
}

TEST_P(regression, takes_a_crowd_of_responses_whose_rows_fill_wide_words) {
  // On the GPU a lane then reads whole blocks in such words, and the last rows one by one.
  const int count = on.on == fitter::place::gpu ? 32800 : 9;
  for (const bool by_columns : {false, true}) {
    fit_request asked{.tables = {}, .as = arranged::shared, .by_columns = by_columns};
    for (int g = 0; g < count; ++g) asked.tables.push_back(make(28, 3, 0.05, by_columns));
    expect_textbook(asked);
  }
}

TEST_P(regression, merges_a_long_group_over_two_levels) {
  expect_textbook({{make(30), make(66 * 1024 + 5), make(20)}, arranged::groups});
}

TEST_P(regression, adds_merges_and_solves_running_factors) {
  const auto by_factors = [&](std::vector<table> tables, arranged as, regression_options options) {
    expect_textbook(
        {.tables = std::move(tables), .as = as, .options = options, .by_factors = true});
  };
  by_factors({make(9, 4, 0.02, true), make(2300, 4, 0.02, true), make(70, 4, 0, true)},
             arranged::shuffled, {});
  by_factors({make(40), make(40), make(40, 4, 0.05)}, arranged::shared, {.ridge = 2});
  by_factors({make(1100, 2), make(1100, 2)}, arranged::apart, {.intercept = false});
}

TEST_P(regression, without_an_intercept_is_uncentred) {
  const fit got =
      run({{table{{{1, 2, 3, 4}}, {2, 3, 7, 8}}}, arranged::apart, {.intercept = false}})[0];
  EXPECT_NEAR(got.coef[0], 61.0 / 30, 16 * eps);
  EXPECT_NEAR(got.rss, 59.0 / 30, 64 * eps);
  EXPECT_NEAR(got.r2, 3721.0 / 3780, 8 * eps);
  EXPECT_NEAR(got.f, 11163.0 / 59, 8000 * eps);
}

TEST_P(regression, drops_dependent_columns_from_the_right) {
  for (const index_t m : {40, 1500}) {
    table kept = make(m, 2);
    for (auto& column : kept.x) {
      for (double& x : column) x = std::round(x * 64);
    }
    const auto& [u, v] = std::tie(kept.x[0], kept.x[1]);
    std::vector<double> mixed(m);
    for (index_t i = 0; i < m; ++i) mixed[i] = 3 * u[i] - 1000 * v[i] + 7;
    const std::vector<double> zeros(m, 0), constant(m, 0.3F);
    const std::vector<std::vector<int>> places{{0, 1, 3}, {0, 3, 4}, {0, 1, 2}};
    const fit_request asked{
        {{{u, u, v, mixed}, kept.y}, {{zeros, constant, u, v}, kept.y}, {{u, v, v, u}, kept.y}},
        arranged::apart,
        {},
        m == 40 ? standard_errors::classical : hc1};
    const fit expected = reference::textbook_fit(kept, {}, asked.errors);
    const std::vector<fit> got = run(asked);
    for (std::size_t g = 0; g < got.size(); ++g) {
      fit padded = expected;
      padded.coef = padded.std_error = padded.t = std::vector<double>(5, NAN);
      padded.cov.assign(25, NAN);
      for (int i = 0; i < 3; ++i) {
        const int at = places[g][i];
        padded.coef[at] = expected.coef[i];
        padded.std_error[at] = expected.std_error[i];
        padded.t[at] = expected.t[i];
        for (int j = 0; j < 3; ++j) padded.cov[5 * at + places[g][j]] = expected.cov[3 * i + j];
      }
      expect_same(got[g], padded);
    }
  }
}

TEST_P(regression, does_not_depend_on_units) {
  const int far = on.type == scalar_type::f32 ? 80 : 600;
  for (const auto& [m, errors] :
       {std::pair(90, standard_errors::classical), {90, hc1}, {1200, hc1}}) {
    fit_request asked{{make(m, 4, 0.02, true)}, arranged::apart, {}, errors};
    const fit plain = run(asked)[0];
    for (const int power : {far, -far}) {
      table scaled = asked.tables[0];
      for (double& x : scaled.x[1]) x = std::ldexp(x, power);
      for (double& y : scaled.y) y = std::ldexp(y, power);
      for (double& x : scaled.x[3]) x = std::ldexp(x, power / 2);
      for (double& w : scaled.weights) w = std::ldexp(w, power / 2);
      const fit got = run({{scaled}, arranged::apart, {}, errors})[0];
      EXPECT_EQ(std::tuple(got.t, got.p, got.r2, got.f),
                std::tuple(plain.t, plain.p, plain.r2, plain.f));
      EXPECT_EQ(got.coef[2], plain.coef[2]);
      EXPECT_EQ(got.cov[12], plain.cov[12]);
      EXPECT_EQ(got.std_error[4], std::ldexp(plain.std_error[4], power / 2));
      EXPECT_EQ(got.coef[0], std::ldexp(plain.coef[0], power));
    }
  }
}

TEST_P(regression, makes_no_residuals_from_a_coefficient_that_underflows) {
  const int far = on.type == scalar_type::f32 ? 80 : 600;
  table data = make(30);
  for (double& x : data.x[0]) x = std::ldexp(x, far);
  for (double& y : data.y) y = std::ldexp(y, -far);
  EXPECT_EQ(run({{data}})[0].outcome, status::not_finite);
  EXPECT_EQ(run({.tables = {data}, .by_factors = true})[0].outcome, status::ok);
}

TEST_P(regression, keeps_the_digits_of_slopes_that_the_ridge_crushes) {
  // As the ridge grows, the slope tends to x^T y / ridge.
  const fit got =
      run({{table{{{1, 2, 3, 4}}, {2, 3, 7, 8}}}, arranged::apart, {false, 0x1p100}})[0];
  EXPECT_NEAR(got.coef[0] * 0x1p100, 61, 61 * 8 * eps);
}

TEST_P(regression, follows_a_column_that_grows_by_any_factor) {
  const double tiny = on.type == scalar_type::f32 ? 0x1p-100 : 0x1p-900;
  table data = make(300);
  for (index_t i = 0; i < 150; ++i) {
    data.x[1][i] *= tiny;
    data.y[i] *= tiny;
  }
  expect_textbook({{data}});
}

TEST_P(regression, fails_a_problem_and_leaves_its_neighbours_bits) {
  for (const index_t m : {12, 1100}) {
    fit_request asked{std::vector(9, make(m, 4, 0, true))};
    const fit sound = run(asked)[0];
    asked.tables[1].x[3][m - 1] = INFINITY;
    asked.tables[2].y[0] = -INFINITY;
    asked.tables[3].weights[5] = -1;
    asked.tables[4].weights[5] = INFINITY;
    std::fill(asked.tables[6].y.begin() + 4, asked.tables[6].y.end(), NAN);
    asked.tables[7].x[1] = asked.tables[7].x[0];
    const std::vector<fit> got = run(asked);
    for (const int g : {0, 5, 8}) EXPECT_TRUE(identical(got[g], sound)) << g;
    for (const int g : {1, 2, 3, 4, 6}) {
      const fit& f = got[g];
      EXPECT_EQ(f.outcome, g == 6 ? status::too_few_rows : status::not_finite) << g;
      EXPECT_EQ(std::tuple(f.rank, f.nobs), std::tuple(0, g == 6 ? 4 : m));
      for (const auto& list : {f.coef, f.std_error, f.t, f.p, f.cov, f.fitted, f.resid, f.leverage,
                               std::vector{f.r2, f.adj_r2, f.f, f.rss}}) {
        EXPECT_TRUE(all_nan(list)) << g;
      }
    }
  }
}

TEST_P(regression, gives_hard_problems_the_same_results_in_a_crowd) {
  // On the GPU a crowd puts several problems in a warp, on four lanes each, or two, or one.
  const auto check = [&](index_t p, arranged as, int count) {
    SCOPED_TRACE(std::to_string(p) + " regressors");
    fit_request asked{std::vector(11, make(70, p, 0.02, true)), as};
    std::vector<table>& hard = asked.tables;
    if (as == arranged::shared) std::ranges::fill(hard[0].x[p - 1], 0.3F);
    std::ranges::fill(hard[1].y, INFINITY);
    std::fill_n(hard[2].y.begin() + 60, 4, -INFINITY);
    std::fill(hard[3].y.begin() + 1, hard[3].y.end(), NAN);
    std::fill_n(hard[4].y.begin() + 64, 6, NAN);
    std::for_each_n(hard[5].y.begin(), 40, [](double& y) { y *= 0x1p-100; });
    for (double& y : hard[6].y) y *= 0x1p40;
    std::for_each_n(hard[7].x[0].begin(), 40, [](double& x) { x *= 0x1p-100; });
    std::ranges::fill(hard[8].x[p - 1], 0.7F);
    std::fill_n(hard[9].weights.begin(), 4, -1);
    const std::vector<fit> alone = run(asked);
    EXPECT_EQ(alone[2].outcome, status::not_finite);
    EXPECT_EQ(alone[8].rank, p);

    if (on.on != fitter::place::gpu) count = 23;
    for (int g = 11; g < count; ++g) hard.push_back(table(hard[g % 11]));
    const std::vector<fit> got = run(asked);
    for (int g = 0; g < 11; ++g) expect_same(got[g], alone[g]);
    for (int g = 11; g < count; ++g) ASSERT_TRUE(identical(got[g], got[g % 11])) << g;
  };
  check(4, arranged::apart, 2100);
  check(4, arranged::shared, 2100);
  check(1, arranged::apart, 32800);
  check(3, arranged::shared, 32800);
}

TEST_P(regression, fails_every_response_to_a_design_with_an_infinity) {
  fit_request asked{std::vector(9, make(70)), arranged::shared};
  asked.tables[0].x[2][40] = INFINITY;
  asked.tables[3].y[5] = asked.tables[4].y[40] = NAN;
  const std::vector<fit> got = run(asked);
  for (int g = 0; g < 9; ++g) EXPECT_EQ(got[g].outcome, g == 4 ? status::ok : status::not_finite);
}

TEST_P(regression, fails_robust_errors_that_overflow) {
  // They are computed in double. The last y stands far above the unit that the others set.
  const double huge = on.type == scalar_type::f32 ? 0x1p127 : 0x1p1023;
  table data = make(65, 1);
  for (index_t i = 0; i < 65; ++i) {
    data.x[0][i] = i % 32 == 0 ? huge : 0;
    data.y[i] = i == 64 ? 0x1.ep64 : i == 1 ? 0x1p60 : 0;
  }
  EXPECT_EQ(run({{data}})[0].outcome, status::ok);
  const fit got = run({{data}, arranged::apart, {}, hc1})[0];
  EXPECT_EQ(got.outcome, on.type == scalar_type::f32 ? status::ok : status::not_finite);
}

TEST_P(regression, withholds_what_the_data_cannot_say) {
  const fit exact = run({{make(5)}})[0];
  EXPECT_EQ(std::tuple(exact.outcome, exact.df_resid), std::tuple(status::ok, 0));
  EXPECT_TRUE(all_nan(exact.std_error) && all_nan(exact.p) && all_nan({exact.f, exact.adj_r2}));
  for (const double r : exact.resid) EXPECT_NEAR(r, 0, 2000 * eps);

  table level = make(30);
  std::ranges::fill(level.y, 0.7F);
  const fit flat = run({{level}})[0];
  EXPECT_NEAR(flat.coef[0], 0.7F, 16 * eps);
  EXPECT_TRUE(all_nan({flat.r2, flat.adj_r2, flat.f}));

  EXPECT_EQ(run({{make(9)}, arranged::apart, {.min_nobs = 10}})[0].outcome, status::too_few_rows);
  const fit few = run({{make(3)}, arranged::apart, {.min_nobs = 1}})[0];
  EXPECT_EQ(few.rank, 3);
  EXPECT_TRUE(std::isfinite(few.coef[2]) && all_nan({few.coef[3], few.coef[4]}));
}

TEST_P(regression, refuses_offsets_that_fall_or_leave_the_table) {
  for (const index_t wrong : {-1LL, 2900LL, 1LL << 40}) {
    fit_request asked{{make(1200), make(20), make(2000)}, arranged::groups};
    asked.wrong_offset = wrong;
    for (const bool by_factors : {false, true}) {
      asked.by_factors = by_factors;
      if (on.on == fitter::place::cpu) {
        expect_error(wrong == 2900 ? "offsets[2] is 1223; expected 2900 to 3225" : "offsets[1] is",
                     [&] { run(asked); });
        continue;
      }
      for (const fit& got : run(asked)) {
        EXPECT_EQ(got.outcome, by_factors ? status::not_finite : status::invalid_argument);
        EXPECT_TRUE(all_nan(got.coef));
      }
    }
  }
}

SHOAL_RUN_ON(regression, all_fitters());

}  // namespace
}  // namespace shoal::testing
