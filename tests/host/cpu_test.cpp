// The CPU back end's threads and settings.
#include <sys/wait.h>
#include <unistd.h>

#include "reference/scoped_setting.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using reference::scoped_setting;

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

}  // namespace
}  // namespace shoal::testing
