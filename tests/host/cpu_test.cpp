// The CPU back end's threads and instruction sets.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cpu/backend.hpp"
#include "reference/scoped_setting.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using reference::scoped_setting;

const backend& cpu_backend(scalar_type type) {
  return *std::ranges::find_if(batched_backends(),
                               [&](const backend& b) { return !b.on_gpu && b.type == type; });
}

/// Enough work for several threads.
request many_fits() {
  reference::generator random(scalar_type::f32, 3);
  request asked{routine::lstsq, {}};
  for (int p = 0; p < 501; ++p) {
    asked.a.push_back(random.conditioned(40, 9, p % 7 == 0 ? 5 : 9, 10));
    asked.b.push_back(random.normal(40, 1));
  }
  return asked;
}

TEST(cpu_threads, do_not_change_a_bit) {
  const request asked = many_fits();
  const auto with = [&](const char* threads) {
    const scoped_setting setting("SHOAL_NUM_THREADS", threads);
    return cpu_backend(scalar_type::f32).solve(asked);
  };
  const answer one = with("1");
  for (const char* threads : {"2", "5"}) {
    const answer more = with(threads);
    EXPECT_TRUE(more.x == one.x && more.y == one.y && more.ranks == one.ranks) << threads;
  }
}

TEST(cpu_threads, survive_a_fork) {
  const scoped_setting setting("SHOAL_NUM_THREADS", "4");
  const request asked = many_fits();
  const answer before = cpu_backend(scalar_type::f32).solve(asked);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(cpu_backend(scalar_type::f32).solve(asked).x == before.x ? 0 : 1);
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  EXPECT_EQ(outcome, 0);
}

TEST(cpu_settings, that_make_no_sense_are_named) {
  const auto solve = [] {
    cpu_backend(scalar_type::f64).solve(routine::cholesky, matrix(1, 1, 1));
  };
  for (const std::string text : {"0", "two", "4x"}) {
    const scoped_setting setting("SHOAL_NUM_THREADS", text);
    expect_error("SHOAL_NUM_THREADS is \"" + text + "\"; expected a positive", solve);
  }
  const scoped_setting setting("SHOAL_SIMD", "mmx");
  expect_error("SHOAL_SIMD is \"mmx\"", solve);
}

class instruction_sets : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (detail::host::instruction_set() != GetParam()) GTEST_SKIP() << "not on this processor";
  }

 private:
  scoped_setting setting_{"SHOAL_SIMD", GetParam()};
};

TEST_P(instruction_sets, solve_spd_with_a_status_for_each_lane) {
  for (const scalar_type type : {scalar_type::f32, scalar_type::f64}) {
    reference::generator random(type, 5);
    for (index_t n = 1; n <= 11; ++n) {
      request asked{routine::solve_spd, {}};
      for (int p = 0; p < 37; ++p) {
        asked.a.push_back(random.spd(n));
        asked.b.push_back(random.normal(n, 1));
      }
      asked.a[2](n - 1, n - 1) = -1;
      asked.a[35](n - 1, 0) = INFINITY;
      const answer solved = cpu_backend(type).solve(asked);
      const answer factored = cpu_backend(type).solve({routine::cholesky, asked.a});
      EXPECT_EQ(solved.statuses, factored.statuses);
      for (int p = 0; p < 37; ++p) {
        const matrix& l = factored.x[p];
        if (p == 2 || p == 35) {
          EXPECT_EQ(solved.statuses[p],
                    p == 2 ? status::not_positive_definite : status::not_finite);
          EXPECT_TRUE(solved.x[p].all_nan() && l.all_nan());
          continue;
        }
        EXPECT_EQ(solved.statuses[p], status::ok);
        EXPECT_LT(reference::solve_ratio(asked.a[p], asked.b[p], solved.x[p], type), ratio_limit);
        EXPECT_LT(reference::factor_ratio(asked.a[p], l, l.adjoint(), type), ratio_limit);
      }
    }
  }
}

TEST_P(instruction_sets, fit_problems_of_mixed_rank) {
  const request asked = many_fits();
  expect_lapack_least_squares(asked, cpu_backend(scalar_type::f32).solve(asked), scalar_type::f32);
}

INSTANTIATE_TEST_SUITE_P(, instruction_sets,
                         ::testing::Values("none", "baseline", "avx2", "avx512"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace shoal::testing
