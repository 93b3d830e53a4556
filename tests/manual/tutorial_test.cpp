// The tutorial's kernels, run on the emulated GPU.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <shoal/host.hpp>
#include <shoal/shoal.hpp>
#include <vector>

#include "support/emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's words.
#define __global__
#define __host__
#define __device__
#define __shared__ static
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using ::shoal::status;
using ::shoal::testing::emulate;
using ::shoal::testing::emulated_machine;
using ::shoal::testing::turn_order;

namespace tutorial {

/// What the samples find under this name: the library, on the emulated machine.
namespace shoal {
using namespace ::shoal;

template <int Size>
using lanes = ::shoal::testing::emulated_lanes<Size>;

template <class Group>
auto assign(index_t count) {
  return ::shoal::assign<Group, emulated_machine>(count);
}
}  // namespace shoal

constexpr struct {
  struct {
    operator int() const { return emulated_machine::thread_rank(); }
  } x;
} threadIdx{};

#include "samples/tutorial/1-one-solve.inc"
#include "samples/tutorial/2-when-it-fails.inc"
#include "samples/tutorial/3-many-solves.inc"
#include "samples/tutorial/4-the-same-from-the-host.inc"
#include "samples/tutorial/5-a-fused-kernel.inc"

#include "samples/tutorial/5-a-fused-kernel-2.inc"
#include "samples/tutorial/6-fused-in-several-lanes.inc"

}  // namespace tutorial

/// Leaves spare groups in the last warp.
constexpr int count = 37;

/// Unknown j of problem p.
double truth(int p, int j) { return 3 * std::sin(1 + p + 5 * j); }

struct systems {
  std::vector<double> H, g, dx = std::vector<double>(4 * count);
  std::vector<status> outcomes = std::vector(count, status::invalid_argument);

  systems() {
    for (int p = 0; p < count; ++p) {
      for (int i = 0; i < 4; ++i) {
        g.push_back(0);
        for (int j = 0; j < 4; ++j) {
          H.push_back(i == j ? 4 + p : 1);
          g.back() += H.back() * truth(p, j);
        }
      }
    }
  }

  void expect_solved(int problems) const {
    for (int p = 0; p < problems; ++p) {
      EXPECT_EQ(outcomes[p], status::ok);
      for (int j = 0; j < 4; ++j) EXPECT_NEAR(dx[4 * p + j], truth(p, j), 1e-13);
    }
  }
};

TEST(tutorial, solves_one_system) {
  systems s;
  tutorial::solve_one(s.H.data(), s.g.data(), s.dx.data(), s.outcomes.data());
  s.expect_solved(1);
}

TEST(tutorial, damps_a_singular_system_and_gives_up_on_an_indefinite_one) {
  std::array<double, 16> H{};
  H[0] = H[5] = H[10] = 2;
  const std::array<double, 4> g{2, 4, 6, 0};
  std::array<double, 4> dx{};
  EXPECT_EQ(tutorial::solve_damped(H.data(), g.data(), dx.data()), status::ok);
  for (int j = 0; j < 4; ++j) EXPECT_NEAR(dx[j], g[j] / 2, 1e-5);
  H[15] = -1e6;
  EXPECT_EQ(tutorial::solve_damped(H.data(), g.data(), dx.data()), status::not_positive_definite);
}

TEST(tutorial, solves_many_systems_in_lanes) {
  systems s;
  emulate((4 * count + 127) / 128, 128, turn_order::shuffled, [&] {
    tutorial::solve_many(s.H.data(), s.g.data(), s.dx.data(), s.outcomes.data(), count);
  });
  s.expect_solved(count);
}

TEST(tutorial, solves_many_systems_from_the_host) {
  systems s;
  tutorial::solve_all(shoal::cpu{}, s.H.data(), s.g.data(), s.dx.data(), s.outcomes);
  s.expect_solved(count);
}

/// One receiver has a NaN, and one is at the starting point, so a warp's groups finish apart.
void expect_located(decltype(tutorial::locate)& kernel, int lanes, turn_order order) {
  constexpr int lost = 5;
  constexpr int at_start = 6;
  const auto place = [](int p, int j) { return p == at_start ? 0 : truth(p, j); };
  std::vector<double> beacons(16 * 3);
  for (int e = 0; e < 16 * 3; ++e) beacons[e] = 20 * std::cos(e * e);
  std::vector<double> ranges;
  for (int p = 0; p < count; ++p) {
    for (int k = 0; k < 16; ++k) {
      const auto along = [&](int j) { return place(p, j) - beacons[3 * k + j]; };
      ranges.push_back(std::hypot(along(0), along(1), along(2)) + place(p, 3));
    }
  }
  ranges[16 * lost + 3] = NAN;

  std::vector<double> x(4 * count, 1);
  std::vector outcomes(count, status::invalid_argument);
  emulate((lanes * count + 127) / 128, 128, order,
          [&] { kernel(beacons.data(), ranges.data(), x.data(), outcomes.data(), count); });
  for (int p = 0; p < count; ++p) {
    EXPECT_EQ(outcomes[p], p == lost ? status::not_finite : status::ok) << p;
    for (int j = 0; j < 4; ++j) {
      const double error = std::abs(x[4 * p + j] - place(p, j));
      EXPECT_TRUE(p == lost ? std::isnan(error) : error < 1e-12) << p << ": " << error;
    }
  }
}

TEST(tutorial, locates_receivers_in_threads) {
  expect_located(tutorial::locate, 1, turn_order::forward);
}

TEST(tutorial, locates_receivers_in_lanes) {
  for (const auto order : {turn_order::forward, turn_order::reversed, turn_order::shuffled}) {
    expect_located(tutorial::locate_in_lanes, 4, order);
  }
}

}  // namespace
