// The QR steps on the emulated GPU: the panel, whose lanes hand rows on between strips, the relay,
// whose groups hand on reflections, the teams, which share rows, and the product with Q.
#include "reference/lapack.hpp"
#include "shoal/steps/qr_relay.hpp"
#include "shoal/steps/qr_teams.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"
#include "support/thread_team.hpp"

namespace shoal::testing {
namespace {

using namespace detail;

template <index_t MostRows>
void expect_lapacks_triangle(turn_order order) {
  constexpr int lanes = 64;
  constexpr index_t m = 100, n = 19;
  const matrix a = reference::generator(scalar_type::f64, 3).normal(m, n);
  reference::host_batch held(scalar_type::f64, layout::col_major, {a});
  std::vector<double> tau(n);
  const qr_panel<MostRows> step{{held.bytes().data(), sizeof(double), m, n, 0, 1, m},
                                {tau.data(), sizeof(double), n, 1, 0, 1, n}};
  const index_t bytes = step.workspace_bytes(lanes, sizeof(double));
  std::vector<double> memory(bytes / sizeof(double), NAN);
  block_scratch scratch{};
  emulate(1, lanes, order, [&] {
    run_step<double, emulated_machine>(emulated_block<lanes>(scratch), step, {1, 1, nullptr, bytes},
                                       memory.data());
  });
  const matrix r = held.get(0).block(0, 0, n, n).only(part::upper);
  EXPECT_LT((r - reference::lapack_qr(a).r).norm(), 1e-14 * a.norm());
}

TEST(qr_panels, match_lapack_in_registers_and_in_a_workspace) {
  for (const auto order : {turn_order::forward, turn_order::reversed, turn_order::shuffled}) {
    expect_lapacks_triangle<128>(order);
    expect_lapacks_triangle<0>(order);
  }
}

TEST(reflections_in_turn, rebuild_the_matrix_from_its_factor) {
  using T = complex<double>;
  constexpr index_t m = 70, n = 5;
  const matrix a = reference::generator(scalar_type::c128, 7).normal(m, n);
  reference::host_batch factor(scalar_type::c128, layout::col_major, {a});
  std::vector<T> tau(n);
  const qr_panel<128> panel{{factor.bytes().data(), sizeof(T), m, n, 0, 1, m},
                            {tau.data(), sizeof(T), n, 1, 0, 1, n}};
  block_scratch scratch{};
  emulate(1, 64, turn_order::forward, [&] {
    run_step<T, emulated_machine>(emulated_block<64>(scratch), panel, {1, 1, nullptr, 0}, nullptr);
  });

  reference::host_batch b(scalar_type::c128, layout::row_major, {factor.get(0).only(part::upper)});
  const apply_reflections<128> step{
      panel.a, panel.tau, {b.bytes().data(), sizeof(T), m, n, 0, n, 1}};
  emulate(1, 64, turn_order::shuffled, [&] {
    run_step<T, emulated_machine>(emulated_lanes<warp_size>{}, step, {1, n, nullptr, 0}, nullptr);
  });
  EXPECT_LT((b.get(0) - a).norm(), 1e-14 * a.norm());
}

/// The emulator runs blocks one after another, so here one block takes every column.
void expect_relay_to_match_lapack(index_t m, index_t n, turn_order order) {
  using T = complex<double>;
  constexpr int lanes = 64;
  const index_t steps = std::min(m, n);
  reference::generator random(scalar_type::c128, 5);
  std::vector a{random.normal(m, n), random.normal(m, n)};
  for (index_t i = 0; i < m; ++i) a[1](i, 0) = 0;
  reference::host_batch held(scalar_type::c128, layout::col_major, a);
  std::vector<T> tau(2 * steps);
  std::vector<int> announced(2);
  const qr_relay<128> step{{held.bytes().data(), sizeof(T), m, n, m * n, 1, m},
                           {tau.data(), sizeof(T), steps, 1, steps, 1, steps},
                           announced.data()};
  block_scratch scratch{};
  emulate(1, lanes, order, [&] {
    run_step<T, emulated_machine>(emulated_block<lanes>(scratch), step, {2, n, nullptr, 0},
                                  nullptr);
  });
  for (index_t p = 0; p < 2; ++p) {
    const matrix r = held.get(p).block(0, 0, steps, n).only(part::upper);
    EXPECT_LT((r - reference::lapack_qr(a[p]).r).norm(), 1e-14 * a[p].norm());
    EXPECT_EQ(announced[p], steps);
  }
}

TEST(qr_relays, match_lapack_on_tall_and_wide_matrices) {
  for (const auto order : {turn_order::forward, turn_order::reversed, turn_order::shuffled}) {
    expect_relay_to_match_lapack(100, 11, order);
    expect_relay_to_match_lapack(7, 12, order);
  }
}

/// Three problems, of which one has a column of zeros. Q is rebuilt from the reflections.
template <class Run>
void expect_teams_to_factor(index_t m, index_t n, index_t members, Run run) {
  using T = complex<double>;
  reference::generator random(scalar_type::c128, 6);
  std::vector a{random.normal(m, n), random.normal(m, n), random.normal(m, n)};
  for (index_t i = 0; i < m; ++i) a[1](i, 2) = 0;
  reference::host_batch held(scalar_type::c128, layout::col_major, a);
  std::vector tau(3 * n, not_a_number<T>());
  const index_t posted = (members + 1) * 2 * n;
  std::vector posts(3 * posted, not_a_number<T>());
  std::vector<unsigned long long> arrivals(3);
  run(qr_in_teams{{held.bytes().data(), sizeof(T), m, n, m * n, 1, m},
                  {tau.data(), sizeof(T), n, 1, n, 1, n},
                  {posts.data(), sizeof(T), members + 1, 2 * n, posted, 1, members + 1},
                  arrivals.data()});
  for (index_t p = 0; p < 3; ++p) {
    const matrix factor = held.get(p);
    matrix rebuilt = factor.only(part::upper);
    for (index_t k = n - 1; k >= 0; --k) {
      matrix v(m, 1);
      for (index_t i = k; i < m; ++i) v(i) = i == k ? 1 : factor(i, k);
      matrix weight(1, 1);
      weight(0) = {tau[p * n + k].re, tau[p * n + k].im};
      rebuilt = rebuilt - v * (weight * (v.adjoint() * rebuilt));
    }
    EXPECT_LT((rebuilt - a[p]).norm(), 1e-14 * a[p].norm());
  }
}

TEST(qr_teams, of_one_emulated_block_factor_with_each_length_of_run) {
  using T = complex<double>;
  for (const auto order : {turn_order::forward, turn_order::reversed, turn_order::shuffled}) {
    expect_teams_to_factor(70, 37, 1, [&](const qr_in_teams& step) {
      std::vector memory(step.workspace_bytes(64, sizeof(T)) / sizeof(T), not_a_number<T>());
      block_scratch scratch{};
      emulate(1, 64, order, [&] {
        run_step<T, emulated_machine>(emulated_block<64>(scratch), step, {3, 1, nullptr, 0},
                                      memory.data());
      });
    });
  }
}

TEST(qr_teams, take_turns_with_pivots_in_several_members_and_none_of_the_rows_in_some) {
  const auto two_teams_and_a_spare = [](const qr_in_teams& step) {
    run_on_threads<complex<double>>(step, 2 * step.parts() + 1, step.parts(), 3);
  };
  expect_teams_to_factor(100, 9, 3, two_teams_and_a_spare);
  expect_teams_to_factor(9, 9, 6, two_teams_and_a_spare);
}

}  // namespace
}  // namespace shoal::testing
