// The rank of a large factor whose cut-off is too near for Frobenius norms to prove anything.
#include "staged/rank_guard.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "cpu/engine.hpp"
#include "reference/lapack.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using namespace detail::staged;
using detail::route;
constexpr index_t n = 151;
constexpr double rcond = 0.01;

/// Whether a test, which is given the wave and a guard of r, leaves r in doubt.
template <class Test>
bool doubts(matrix r, Test test) {
  // What lies below the diagonal stands for reflections.
  r = r.only(part::upper, 1000);
  reference::host_batch held(scalar_type::c128, layout::col_major, {r});
  detail::job work = make_job(routine::lstsq, {.a = held.view(), .rcond = rcond});
  work.way = route::vendor;
  bool found = false;
  detail::host::run_steps([&](engine& cpu) {
    wave w(cpu, work, 0, 1, work.type);
    rank_guard guard(w, w.a, w.make(r.rows(), 0));
    test(w, guard);
    found = guard.needs_lapack();
  });
  EXPECT_EQ(held.get(0).only(part::upper), r.only(part::upper));
  return found;
}

TEST(rank_guards, spare_a_well_conditioned_factor_its_svd) {
  for (const index_t room : {index_t{64}, n}) {
    const auto doubted = [&](double last) {
      matrix r = matrix::identity(n);
      r(n - 1, n - 1) = last;
      return doubts(r, [&](wave& w, rank_guard& guard) { guard.test_by_inverse(w.make(n, room)); });
    };
    EXPECT_FALSE(doubted(1));
    EXPECT_TRUE(doubted(0.99 * rcond));
    EXPECT_TRUE(doubted(1.01 / rcond));
  }
}

/// The projector on a vector that decays, so that no diagonal block of a factor shows its part.
matrix spread_projector(reference::generator& random, index_t order) {
  matrix v = random.normal(order, 1);
  for (index_t i = 0; i < order; ++i)
    v(i) *= std::exp(-7.0 * static_cast<double>(i) / static_cast<double>(order));
  return v * v.adjoint() * (1 / (v.adjoint() * v)(0).real());
}

TEST(rank_guards, by_cholesky_doubt_little_more_than_what_is_below_the_cut_off) {
  constexpr index_t order = 530;
  reference::generator random{scalar_type::c128, 1};
  const matrix projector = spread_projector(random, order);
  const auto doubted = [&](double odd_one) {
    return doubts(reference::lapack_qr(matrix::identity(order) - projector * (1 - odd_one)).r,
                  [](wave& w, rank_guard& guard) { guard.test_by_cholesky(w.a); });
  };
  EXPECT_FALSE(doubted(1.5 * rcond));
  EXPECT_FALSE(doubted(0.98 / rcond));
  EXPECT_TRUE(doubted(0.999 * rcond));
  EXPECT_TRUE(doubted(1.001 / rcond));
  EXPECT_TRUE(doubted(0));
}

class high_cut_offs : public on_backend {};

TEST_P(high_cut_offs, give_lapacks_rank_on_both_sides_of_them) {
  const matrix u = reference::lapack_qr(random.normal(n + 9, n)).q;
  const matrix v = reference::lapack_qr(random.normal(n, n)).q;
  request tall{routine::lstsq, {}, {4, random.normal(n + 9, 1)}, next_layout(), rcond};
  request wide{routine::lstsq, {}, {4, random.normal(n, 1)}, next_layout(), rcond};
  for (const double odd_one : {1.0, 1.1 * rcond, 0.9 * rcond, 1.1 / rcond}) {
    matrix values = matrix::identity(n);
    values(0, 0) = odd_one;
    tall.a.push_back(u * values * v);
    wide.a.push_back(tall.a.back().adjoint());
  }
  for (const request& asked : {tall, wide}) {
    const answer got = on.solve(asked);
    EXPECT_EQ(got.ranks, (std::vector<int>{n, n, n - 1, 1}));
    expect_lapack_least_squares(asked, got, type);
  }
}

SHOAL_RUN_ON(high_cut_offs,
             backends_on(route::vendor, std::array{scalar_type::f32, scalar_type::c128}));

class long_factors : public on_backend {};

TEST_P(long_factors, lose_a_rank_that_no_diagonal_block_shows) {
  // On the GPU they are too large for a square of their own.
  const index_t order = on.on_gpu ? 1100 : 70;
  const matrix projector = spread_projector(random, order);
  const matrix x = random.normal(order, 1);
  for (const index_t zeros : {0, 3}) {
    const matrix widened = matrix::identity(order + zeros).block(0, 0, order, order + zeros);
    request asked{routine::lstsq, {}, {}, next_layout(), rcond};
    for (const double odd_one : {0.9 * rcond, 0.5, 1.1 * rcond}) {
      const matrix a = matrix::identity(order) - projector * (1 - odd_one);
      asked.a.push_back(a * widened);
      asked.b.push_back(a * x);
    }
    const answer got = on.solve(asked);
    const auto full = static_cast<int>(order);
    EXPECT_EQ(got.ranks, (std::vector{full - 1, full, full}));
    expect_near(got.x[0], widened.adjoint() * (x - projector * x), static_cast<double>(order));
    expect_near(got.x[1], widened.adjoint() * x, 100);
  }
}

std::vector<backend> both_staged_routes() {
  auto all = backends_on(route::vendor, std::array{scalar_type::f32, scalar_type::c128});
  std::ranges::copy(backends_on(route::blocked, std::array{scalar_type::f64, scalar_type::c128}),
                    std::back_inserter(all));
  return all;
}

SHOAL_RUN_ON(long_factors, both_staged_routes());

}  // namespace
}  // namespace shoal::testing
