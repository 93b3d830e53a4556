// Sizes past one group, through the public API and so on the routes that it chooses.
#include <algorithm>
#include <array>
#include <cmath>

#include "shoal/steps/reflectors.hpp"
#include "support/errors.hpp"
#include "support/least_squares.hpp"
#include "support/memory.hpp"

namespace shoal::testing {
namespace {

class very_tall : public on_backend {};

TEST_P(very_tall, problems_keep_their_rank_scale_and_status) {
  constexpr index_t m = 70001;
  const double huge = reference::is_single(type) ? 0x1p80 : 0x1p600;
  request asked{routine::lstsq,
                {random.normal(m, 5), random.conditioned(m, 5, 3, 10), random.normal(m, 5)},
                several([&] { return random.normal(m, 2); }),
                next_layout()};
  // Whole segments of zeros, and of entries too small to square.
  for (index_t i = 0; i < 9000; ++i) {
    for (index_t j = 0; j < 5; ++j) asked.a[2](i, j) *= i < 4000 ? 0 : 1 / huge;
  }
  const answer plain = on.solve(asked);
  expect_lapack_least_squares(asked, plain, type);

  asked.a = {asked.a[0] * huge, asked.a[1] * (1 / huge), asked.a[2]};
  asked.b[1] = asked.b[1] * (1 / huge);
  asked.a[2](m - 1, 4) = INFINITY;
  const answer got = on.solve(asked);
  EXPECT_EQ(got.statuses, (std::vector{status::ok, status::ok, status::not_finite}));
  EXPECT_EQ(got.ranks, (std::vector{5, 3, 0}));
  expect_near(got.x[0] * huge, plain.x[0], 64);
  expect_near(got.x[1], plain.x[1], 64);
  EXPECT_TRUE(got.x[2].all_nan() && got.y[2].all_nan());
}

TEST_P(very_tall, problems_of_many_columns_match_lapack) {
  const request asked{routine::lstsq,
                      {random.conditioned(9000, 40, 39, 10)},
                      {random.normal(9000, 9)},
                      next_layout()};
  expect_lapack_least_squares(asked, on.solve(asked), type);
}

SHOAL_RUN_ON(very_tall, batched_backends());

class staged_qr : public on_backend {
 protected:
  void expect_factored(index_t m, index_t n) {
    SCOPED_TRACE(std::to_string(m) + " x " + std::to_string(n));
    const std::vector a{random.normal(m, n), random.conditioned(m, n, std::min(m, n) / 2, 3)};
    const answer got = on.solve({routine::qr, a, {}, next_layout()});
    for (std::size_t i = 0; i < a.size(); ++i) {
      EXPECT_EQ(got.statuses[i], status::ok);
      EXPECT_LT(reference::factor_ratio(a[i], got.x[i], got.y[i], type), ratio_limit);
      EXPECT_LT(reference::orthogonality_ratio(got.x[i], type), ratio_limit);
    }
  }

  void expect_each_height_factored() {
    // A whole panel, and less than a strip of the next.
    for (const index_t m : {257, 1024, 2047, 4096, 8192, 8193}) expect_factored(m, 37);
  }
};

class tall_panels : public staged_qr {};

TEST_P(tall_panels, are_factored_on_each_size_of_group) { expect_each_height_factored(); }

SHOAL_RUN_ON(tall_panels, backends_on(detail::route::blocked));

/// On the GPU the smaller of these go to the relay, and the larger to teams.
class whole_matrices : public staged_qr {};

TEST_P(whole_matrices, are_factored_at_each_height) { expect_each_height_factored(); }

TEST_P(whole_matrices, are_factored_with_more_columns_than_the_gpu_has_groups) {
  for (const index_t n : {832, 833}) expect_factored(12, n);
}

TEST_P(whole_matrices, are_factored_in_blocks_of_several_panels) {
  if (!on.on_gpu) GTEST_SKIP() << "LAPACK has blocks of its own";
  // The panels of the first become short enough for the relay.
  const index_t longest_relayed = detail::qr_panel<>::most_rows(bytes_of(type));
  expect_factored(longest_relayed + 150, 300);
  expect_factored(300, 850);
}

SHOAL_RUN_ON(whole_matrices, backends_on(detail::route::vendor));

/// What takes large problems where the vendor's libraries are missing.
class one_group : public on_backend {};

TEST_P(one_group, takes_problems_past_shared_memory) {
  constexpr index_t n = 125;
  const matrix b = random.normal(n, 1);
  for (const routine what : {routine::solve, routine::solve_spd}) {
    const matrix a = what == routine::solve ? random.normal(n, n) : random.spd(n);
    EXPECT_LT(reference::solve_ratio(a, b, on.solve(what, a, b).x[0], type), ratio_limit);
  }
  const request wide{routine::lstsq, {random.normal(9, 2000)}, {random.normal(9, 1)}};
  expect_lapack_least_squares(wide, on.solve(wide), type);
}

SHOAL_RUN_ON(one_group, backends_on(detail::route::direct, std::array{scalar_type::c128}));

TEST(without_the_vendor, sizes_that_one_group_cannot_take_are_refused_with_the_reason) {
  const auto settled = [](index_t n) {
    detail::job work = make_job(routine::solve, {{nullptr, scalar_type::f32, 1, n, n}});
    work.way = detail::route::vendor;
    work.settle_route("a library is missing");
    return work.way;
  };
  EXPECT_EQ(settled(4096), detail::route::direct);
  expect_error(
      "the matrix is 4097 x 4097; expected its shorter side to be at most 4096 and at most 512 MiB "
      "a matrix, because a library is missing",
      [&] { settled(4097); });
}

class any_size : public on_executor {
 protected:
  /// Row i has n at column (i + shift) mod n, and 1 / 4 elsewhere.
  static std::vector<float> circulant(index_t n, index_t shift) {
    std::vector<float> a(n * n, 0.25F);
    for (index_t i = 0; i < n; ++i) a[i * n + (i + shift) % n] = static_cast<float>(n);
    return a;
  }
  static float row_sum(index_t n) { return static_cast<float>(5 * n - 1) / 4; }
};

TEST_P(any_size, a_matrix_past_the_reach_of_one_group_is_solved) {
  constexpr index_t n = 4100;
  placed<float> b(where, std::vector(n, row_sum(n)));
  for (const bool definite : {false, true}) {
    placed<float> a(where, circulant(n, definite ? 0 : 7));
    placed<float> x(where, n);
    placed<status> outcome(where, 1);
    const auto call = [&](const auto&... arguments) {
      definite ? solve_spd(arguments...) : solve(arguments...);
    };
    call(where, batch(a.span(), 1, n, n), batch(b.span(), 1, n), batch(x.span(), 1, n),
         outcome.span());
    EXPECT_EQ(outcome.fetch()[0], status::ok);
    EXPECT_EQ(std::ranges::count_if(x.fetch(), [](float one) { return std::abs(one - 1) < 1e-3; }),
              n);
  }
}

TEST_P(any_size, a_batch_of_several_waves_is_solved_to_its_last_problem) {
  constexpr index_t n = 290;
  constexpr index_t count = 1500;
  std::vector<float> sides(count * n);
  for (index_t p = 0; p < count; ++p)
    std::fill_n(&sides[p * n], n, row_sum(n) * static_cast<float>(p));
  sides[(count - 2) * n] = NAN;
  // Windows on one periodic sequence: each problem has a matrix of its own, in little memory.
  std::vector<float> rows = circulant(n, 3);
  for (index_t i = 0; i < count * n; ++i) rows.push_back(rows[i]);
  placed<float> a(where, rows);
  placed<float> b(where, sides);
  placed<status> statuses(where, count);
  solve(where, batch_view<float>{a.span().data(), count, n, n, n, n, 1}, batch(b.span(), count, n),
        batch(b.span(), count, n), statuses.span());

  const auto x = b.fetch();
  const auto outcomes = statuses.fetch();
  for (index_t p = 0; p < count; ++p) {
    const auto expected = static_cast<float>(p);
    const auto is_right = [&](float v) {
      return p == count - 2 ? std::isnan(v) : std::abs(v - expected) <= 1e-4 * expected;
    };
    ASSERT_EQ(outcomes[p], p == count - 2 ? status::not_finite : status::ok) << p;
    ASSERT_TRUE(std::all_of(&x[p * n], &x[p * n] + n, is_right)) << p;
  }
}

TEST_P(any_size, rows_too_long_for_the_vendor_to_count_its_workspace_are_factored) {
  constexpr index_t n = (index_t{1} << 23) + 5;
  placed<float> a(where, std::vector{3.0F, 4.0F});
  placed<float> q(where, 4);
  placed<float> r(where, 2 * n);
  placed<status> outcome(where, 1);
  using detail::as_input;
  detail::job work =
      make_job(routine::qr, {.a = as_input(batch_view<float>{a.span().data(), 1, 2, n, 0, 1, 0}),
                             .x = as_input(batch(q.span(), 1, 2, 2)),
                             .y = as_input(batch(r.span(), 1, 2, n)),
                             .statuses = outcome.span().data()});
  work.way = detail::route::vendor;
  submit(where, work);
  const auto got = r.fetch();
  EXPECT_EQ(outcome.fetch()[0], status::ok);
  EXPECT_NEAR(got[n - 1], -5, 1e-5);
  EXPECT_NEAR(got.back(), 0, 1e-5);
}

SHOAL_RUN_ON_BOTH(any_size);

}  // namespace
}  // namespace shoal::testing
