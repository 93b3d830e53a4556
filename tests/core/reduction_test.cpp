// The reduction to two bands on the emulated GPU, whole and stage by stage.
#include "shoal/steps/reduction.hpp"

#include "reference/lapack.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using namespace detail;
using T = complex<double>;
constexpr int lanes = 64;

template <class Step>
void launch(const Step& step, index_t parts, index_t bytes, turn_order order) {
  std::vector<T> memory(bytes / sizeof(T), not_a_number<T>());
  block_scratch scratch{};
  const step_launch shape{1, parts, nullptr, bytes};
  emulate(std::min<index_t>(parts, 2), lanes, order, [&] {
    if constexpr (Step::lanes == warp_size) {
      run_step<T, emulated_machine>(emulated_lanes<warp_size>{}, step, shape, memory.data());
    } else {
      run_step<T, emulated_machine>(emulated_block<lanes>(scratch), step, shape, memory.data());
    }
  });
}

/// Returns the tridiagonal or bidiagonal matrix.
matrix reduced(const matrix& a, bool hermitian, bool by_stages, turn_order order) {
  const index_t m = a.rows();
  const index_t n = a.cols();
  reference::host_batch held(scalar_type::c128, layout::col_major, {a});
  reference::host_batch adjoint(scalar_type::c128, layout::col_major, {a.adjoint()});
  std::vector<T> tau(2 * n, not_a_number<T>());
  std::vector<double> bands(2 * n, NAN);
  const reduction all{
      {held.bytes().data(), sizeof(T), m, n, 0, 1, m},
      hermitian ? matrices{} : matrices{adjoint.bytes().data(), sizeof(T), n, m, 0, 1, n},
      {tau.data(), sizeof(T), n, 2, 0, 1, n},
      {bands.data(), sizeof(double), n, 2, 0, 1, n}};
  if (by_stages) {
    std::vector<T> zeros(reduction::vectors_kept * all.vector_length(), T(0));
    const matrices vectors{zeros.data(), sizeof(T), std::ssize(zeros), 1, 0, 1, 0};
    for (int number = 0; number < all.stages(); ++number) {
      launch(reflect_stage{all, vectors, number}, 1, 0, order);
      const sweep_stage sweep{all, vectors, number};
      launch(sweep, sweep.parts(), 0, order);
    }
  } else {
    const reduce_whole whole{all};
    launch(whole, 1, whole.workspace_bytes(lanes, sizeof(T)), order);
  }
  matrix banded(n, n);
  for (index_t i = 0; i < n; ++i) {
    banded(i, i) = bands[i];
    if (i > 0) banded(i - 1, i) = bands[n + i - 1];
    if (i > 0 && hermitian) banded(i, i - 1) = banded(i - 1, i);
  }
  return banded;
}

void expect_spectrum_kept(const matrix& a, bool hermitian) {
  const auto spectrum = [&](const matrix& of) {
    return hermitian ? reference::lapack_eigenvalues(of) : reference::lapack_singular_values(of);
  };
  for (const bool by_stages : {false, true}) {
    const matrix banded = reduced(a, hermitian, by_stages, turn_order::forward);
    EXPECT_LT((spectrum(banded) - spectrum(a)).norm(), 1e-14 * a.norm());
    for (const auto order : {turn_order::reversed, turn_order::shuffled})
      EXPECT_EQ(reduced(a, hermitian, by_stages, order), banded);
  }
}

TEST(reductions, keep_eigenvalues_and_singular_values_in_any_order_of_the_lanes) {
  reference::generator random(scalar_type::c128, 9);
  const matrix square = random.normal(37, 37);
  expect_spectrum_kept(square - square.adjoint() * -1, true);
  expect_spectrum_kept(square, false);
  expect_spectrum_kept(random.normal(70, 6), false);
}

}  // namespace
}  // namespace shoal::testing
