// The groups' collectives, and the emulator's own checks.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "shoal/shoal.hpp"
#include "support/emulator.hpp"

namespace shoal::testing {
namespace {

using machine = emulated_machine;

template <class Group>
class groups : public ::testing::Test {
 protected:
  static constexpr int size = Group::size;

  /// Runs `body(group, number of the group)` in two warps' worth of groups, in every order.
  template <class Body>
  static void in_each_lane(Body body) {
    for (const auto order : {turn_order::forward, turn_order::reversed, turn_order::shuffled}) {
      block_scratch scratch{};
      emulate(1, size > 32 ? size : 64, order, [&] {
        if constexpr (size > 32) {
          body(Group(scratch), 0);
        } else {
          body(Group(), machine::thread_rank() / size);
        }
      });
    }
  }
};

using every_group = ::testing::Types<thread, emulated_lanes<1>, emulated_lanes<4>,
                                     emulated_lanes<16, convergence::per_group>, emulated_lanes<32>,
                                     emulated_block<96>, emulated_block<256>>;
TYPED_TEST_SUITE(groups, every_group, );

TYPED_TEST(groups, broadcast_and_sum_stay_within_the_group) {
  this->in_each_lane([](const TypeParam& g, int number) {
    constexpr int size = TypeParam::size;
    const complex<double> mine(g.rank(), number);
    EXPECT_EQ(g.broadcast(mine, size - 1), complex<double>(size - 1, number));
    EXPECT_EQ(g.sum(mine), complex<double>(size * (size - 1) / 2.0, size * number));
    EXPECT_EQ(g.any(number == 1 && g.rank() == size - 1), number == 1);
  });
}

TYPED_TEST(groups, argmax_prefers_nan_and_then_the_lowest_index) {
  this->in_each_lane([](const TypeParam& g, int /*number*/) {
    constexpr int size = TypeParam::size;
    const float plateau = g.rank() >= size / 2 ? 5 : -1;
    EXPECT_EQ(g.max(plateau), 5);
    EXPECT_EQ(g.argmax(plateau, g.rank()).index, size / 2);
    const float spoilt = g.rank() == size - 1 ? NAN : plateau;
    EXPECT_TRUE(std::isnan(g.max(spoilt)));
    EXPECT_EQ(g.argmax(spoilt, g.rank()).index, size - 1);
  });
}

TEST(groups, a_vote_spans_the_lanes_that_call_together) {
  emulate(1, 32, turn_order::forward, [] {
    const bool last = machine::thread_rank() == 31;
    EXPECT_TRUE(emulated_lanes<4>().vote(last));
    EXPECT_EQ((emulated_lanes<4, convergence::per_group>().vote(last)),
              machine::thread_rank() >= 28);
  });
}

TEST(groups, spare_groups_repeat_the_last_problem_and_store_nothing) {
  std::vector<int> stores(11);
  emulate(2, 32, turn_order::forward, [&] {
    const auto [g, problem] = assign<emulated_lanes<4>, machine>(11);
    if (g.stores()) ++stores.at(problem);
    EXPECT_TRUE(g.stores() || problem == 10);
  });
  EXPECT_EQ(stores, std::vector(11, 4));
}

TEST(emulator, fails_when_lanes_meet_at_different_collectives) {
  const auto kernel = [] {
    const emulated_lanes<32> g;
    if (g.rank() < 16) g.sum(1.0);
    if (g.rank() >= 16) g.sum(2.0);
  };
  EXPECT_THROW(emulate(1, 32, turn_order::forward, kernel), emulation_error);
}

TEST(emulator, fails_when_a_group_leaves_its_warp_behind) {
  const auto kernel = [] {
    if (machine::thread_rank() < 4) emulated_lanes<4>().sync();
  };
  EXPECT_THROW(emulate(1, 32, turn_order::forward, kernel), emulation_error);
}

TEST(emulator, shows_a_missing_barrier_as_a_change_with_the_order) {
  const auto last_writer = [](turn_order order) {
    int shared = -1;
    emulate(1, 64, order, [&] { shared = machine::thread_rank(); });
    return shared;
  };
  EXPECT_NE(last_writer(turn_order::forward), last_writer(turn_order::reversed));
}

}  // namespace
}  // namespace shoal::testing
