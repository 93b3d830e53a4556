// The panel of the blocked QR on the emulated GPU, where its lanes hand rows on between strips.
#include "reference/lapack.hpp"
#include "shoal/steps/reflectors.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"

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

}  // namespace
}  // namespace shoal::testing
