// The reduction to two bands by an emulated block, and by a team of threads.
#include "shoal/steps/reduction.hpp"

#include "reference/lapack.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"
#include "support/thread_team.hpp"

namespace shoal::testing {
namespace {

using namespace detail;
using T = complex<double>;
constexpr int lanes = 64;

void reduce_by_block(const reduction& all, turn_order order) {
  std::vector memory(all.workspace_bytes(sizeof(T)) / sizeof(T), not_a_number<T>());
  block_scratch scratch{};
  emulate(1, lanes, order, [&] {
    run_step<T, emulated_machine>(emulated_block<lanes>(scratch), reduce_whole{all},
                                  {1, 1, nullptr, 0}, memory.data());
  });
}

void reduce_by_team(const reduction& all, index_t members) {
  std::vector<T> products(2 * all.vector_length(), not_a_number<T>());
  unsigned long long arrivals = 0;
  const reduce_in_teams step{
      all, {products.data(), sizeof(T), all.a.rows, 2, 0, 1, all.vector_length()}, &arrivals};
  run_on_threads<T>(step, members, members, 1);
}

/// Returns the tridiagonal or bidiagonal matrix.
template <class Reduce, class How>
matrix reduced(const matrix& a, bool hermitian, Reduce reduce, How how) {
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
  reduce(all, how);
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
  const matrix banded = reduced(a, hermitian, reduce_by_block, turn_order::forward);
  EXPECT_LT((spectrum(banded) - spectrum(a)).norm(), 1e-14 * a.norm());
  for (const auto order : {turn_order::reversed, turn_order::shuffled})
    EXPECT_EQ(reduced(a, hermitian, reduce_by_block, order), banded);

  const matrix alone = reduced(a, hermitian, reduce_by_team, 1);
  EXPECT_LT((spectrum(alone) - spectrum(a)).norm(), 1e-14 * a.norm());
  EXPECT_EQ(reduced(a, hermitian, reduce_by_team, 3), alone);
}

TEST(reductions, keep_eigenvalues_and_singular_values_however_the_work_is_shared) {
  reference::generator random(scalar_type::c128, 9);
  const matrix square = random.normal(37, 37);
  expect_spectrum_kept(square - square.adjoint() * -1, true);
  expect_spectrum_kept(square, false);
  expect_spectrum_kept(random.normal(70, 6), false);
}

}  // namespace
}  // namespace shoal::testing
