// The running regression inside a kernel, and the distribution behind its p-values.
#include <cmath>
#include <numeric>

#include "shoal/ops/regression_rows.hpp"
#include "shoal/shoal.hpp"
#include "support/regression.hpp"

namespace shoal::testing {
namespace {

template <class R>
void expect_student(double most_df) {
  constexpr double eps = detail::limits<R>::epsilon;
  for (double df = 1; df <= most_df; df = std::ceil(df * 1.4)) {
    const detail::student<R> distribution(static_cast<R>(df));
    for (R t = 0x1p-12F; t<R(1e30); t *= t> R(1.5) && t < 4 ? R(1.03) : R(1.7)) {
      const double p = reference::student_two_sided(t, df);
      // A change of t in its last bit moves a p-value by about eps |log p| of itself. The series
      // is subtracted from 1, and so is right to a few eps of that.
      const double tolerance = 8 * eps * ((1 - std::log(p + 1e-300)) * p + (t < 3 ? 1 : 0));
      ASSERT_NEAR(distribution.two_sided(-t), p, tolerance + 1e6 * std::numeric_limits<R>::min())
          << t << " on " << df;
    }
    EXPECT_EQ(distribution.two_sided(0), 1);
    EXPECT_EQ(distribution.two_sided(INFINITY), 0);
    EXPECT_TRUE(std::isnan(distribution.two_sided(NAN)));
  }
}

TEST(student, matches_boost_in_float) { expect_student<float>(1024); }
TEST(student, matches_boost_in_double) { expect_student<double>(1e10); }

observation<2> curve(index_t i) {
  const double t = static_cast<double>(i) / 50;
  return {{t, t * t},
          i % 17 == 3 ? NAN : 1 - t + t * t / 4 + std::sin(static_cast<double>(i * i)),
          static_cast<double>(i % 5)};
}

/// Each group generates some of 150 rows, reads some from views, and takes the rest from a factor
/// that it saved.
template <class Make, class N, class Space>
void expect_running_fit(int threads, int lanes, Make make_group, N n, Space /*kind*/) {
  constexpr index_t m = 150;
  table data{std::vector<std::vector<double>>(2), {}};
  std::vector<double> x;
  for (index_t i = 0; i < m; ++i) {
    const observation<2> row = curve(i);
    for (int j = 0; j < 2; ++j) data.x[j].push_back(x.emplace_back(row.x[j]));
    data.y.push_back(row.y);
    data.weights.push_back(row.weight);
  }
  const int groups = threads / lanes;
  const index_t bytes = running_regression_workspace<decltype(make_group())>(3);
  std::vector<double> memory(groups * bytes / 8, NAN), saved(groups * factor_size(3));
  std::vector<std::array<double, 18>> terms(groups);
  std::vector<regression_summary> summaries(threads);
  emulate(1, threads, turn_order::shuffled, [&] {
    const int me = emulated_machine::thread_rank();
    const int group = me / lanes;
    Space space{};
    if constexpr (std::is_same_v<Space, workspace>) space = {&memory[group * bytes / 8], bytes};
    double* const mine = &saved[group * factor_size(3)];
    const index_t generated = 10 + 13 * group;
    {
      running_regression rest(make_group(), n, {}, space);
      rest.add(view(&x[240], 30, 2), view(&data.y[120], 30), view(&data.weights[120], 30));
      rest.save(mine);
    }
    running_regression fit(make_group(), n, {}, space);
    fit.add(generated, curve);
    double* const to = terms[group].data();
    (void)fit.solve(regression_terms<double>{to});
    fit.merge(mine);
    fit.add(120 - generated, [&](index_t i) { return curve(generated + i); });
    summaries[me] = fit.solve(regression_terms<double>{to, to + 3, nullptr, to + 6, to + 9});
  });

  const fit expected = reference::textbook_fit(data);
  for (int me = 0; me < threads; ++me) {
    EXPECT_EQ(summaries[me].nobs, expected.nobs);
    EXPECT_NEAR(summaries[me].f / expected.f, 1, 1e-12);
    for (int j = 0; j < 3; ++j) {
      const auto& got = terms[me / lanes];
      EXPECT_NEAR(got[j], expected.coef[j], 1e-13);
      EXPECT_NEAR(got[3 + j], expected.std_error[j], 1e-13);
      EXPECT_NEAR(got[6 + j], expected.p[j], 1e-13);
      EXPECT_NEAR(got[9 + j], expected.cov[j], 1e-13);
    }
  }
}

TEST(running_regression, fits_in_the_registers_of_part_of_a_warp) {
  expect_running_fit(
      32, 4, [] { return emulated_lanes<4>{}; }, at_most<5>{3}, in_registers{});
}

TEST(running_regression, fits_in_the_workspace_of_a_block) {
  block_scratch scratch;
  expect_running_fit(
      64, 64, [&] { return emulated_block<64>(scratch); }, 3, workspace{});
}

TEST(word_rows, give_a_lone_lane_the_bits_of_plain_rows_at_every_alignment) {
  using namespace detail;
  constexpr index_t m = 21;
  alignas(16) std::array<float, 160> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::sin(static_cast<float>(i * i));
  std::array<float, 64> weights{};
  std::iota(weights.begin(), weights.end(), 0.0F);
  const auto factor_of = [](const auto& rows) {
    const mesh<thread, 1> alone(thread{});
    in_registers space;
    auto factor = make_regression_factor<float>(alone, fixed<3>{}, space);
    factor.add(alone, m, rows, space);
    return std::array{factor.scaled.r(1, 2), factor.scaled.c(2, 0), factor.scaled.rss[0]};
  };
  int in_words = 0;
  for (const auto& [row_stride, col_stride] : {std::pair(2, 1), {1, 28}, {1, 29}}) {
    for (index_t shifts = 0; shifts < 64; ++shifts) {
      const strided<const float> y{&numbers[64 + shifts % 4]};
      const table_rows<float> rows{{}, &numbers[shifts / 4 % 4], row_stride, col_stride,
                                   y,  {weights.data(), 2},      true,       shifts / 16};
      in_words += word_rows<float>{rows}.starts_word(0) ? 1 : 0;
      EXPECT_EQ(factor_of(word_rows<float>{rows}), factor_of(rows)) << shifts;
    }
  }
  EXPECT_EQ(in_words, 8);
}

TEST(running_regression, finds_dependent_columns_after_a_million_rows_in_sequence) {
  std::vector<double> memory(running_regression_workspace<thread>(4) / 8);
  running_regression fit(thread{}, 4, {}, workspace{memory.data(), std::ssize(memory) * 8});
  for (int piece = 0; piece < 200000; ++piece) {
    fit.add(5, [](index_t i) {
      return observation<3>{{i < 2 ? 1.0 : 0, i < 2 ? 0 : 1.0, 0.1}, 0.7};
    });
  }
  std::array<double, 4> coef{};
  const regression_summary found = fit.solve(regression_terms<double>{coef.data()});
  EXPECT_EQ(found.rank, 2);
  EXPECT_TRUE(std::isnan(found.r2));
  EXPECT_NEAR(coef[0], 0.7, 1e-10);
}

TEST(running_regression, refuses_wrong_sizes_and_writes_nothing) {
  std::array<double, 3> coef{7, 7, 7};
  std::array<double, factor_size(3)> saved{};
  const regression_terms<double> terms{coef.data()};
  running_regression cramped(thread{}, 3, {}, workspace{nullptr, 64});
  cramped.add(20, curve);
  EXPECT_EQ(cramped.solve(terms).status, status::invalid_argument);

  std::vector<double> memory(running_regression_workspace<thread>(3) / 4);
  const index_t bytes = std::ssize(memory) * 4;
  running_regression mismatched(thread{}, 3, {.intercept = false}, workspace{memory.data(), bytes});
  mismatched.add(20, curve);
  EXPECT_EQ(mismatched.solve(terms).status, status::invalid_argument);
  EXPECT_EQ(coef, (std::array{7.0, 7.0, 7.0}));

  running_regression other(thread{}, 3, {}, workspace{memory.data() + bytes / 8, bytes});
  other.add(20, curve);
  EXPECT_EQ(other.solve(terms).status, status::ok);
  mismatched.save(saved.data());
  other.merge(saved.data());
  EXPECT_EQ(other.solve(terms).status, status::not_finite);
}

}  // namespace
}  // namespace shoal::testing
