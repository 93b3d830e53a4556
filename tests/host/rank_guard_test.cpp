// The rank of a large factor whose cut-off is too near for Frobenius norms to prove anything.
#include "staged/rank_guard.hpp"

#include <array>
#include <cmath>

#include "cpu/engine.hpp"
#include "reference/lapack.hpp"
#include "staged/inverted_blocks.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using namespace detail::staged;
using detail::route;
constexpr index_t n = 151;
constexpr double rcond = 0.01;

TEST(rank_guards, spare_a_well_conditioned_factor_its_svd) {
  const auto doubts = [](double last, index_t room) {
    // What lies below the diagonal stands for reflections.
    matrix r = matrix(n, n, 1000).only(part::lower);
    for (index_t i = 0; i < n; ++i) r(i, i) = i == n - 1 ? last : 1;
    reference::host_batch held(scalar_type::c128, layout::col_major, {r});
    detail::job work =
        make_job(routine::lstsq, {.a = held.view(held.bytes().data()), .rcond = rcond});
    work.way = route::vendor;
    bool found = false;
    detail::host::run_steps([&](engine& cpu) {
      wave w(cpu, work, 0, 1, work.type);
      found = rank_guard(w, {w.a, part::upper}, w.make(n, room), w.make(n, 0)).needs_lapack();
    });
    return found;
  };
  for (const index_t room : {index_t{64}, n}) {
    EXPECT_FALSE(doubts(1, room));
    EXPECT_TRUE(doubts(0.99 * rcond, room));
    EXPECT_TRUE(doubts(1.01 / rcond, room));
  }
}

matrix divided_by_blocks(const matrix& r, const matrix& b, index_t room, bool adjoint) {
  reference::host_batch triangle(scalar_type::c128, layout::col_major, {r});
  reference::host_batch sides(scalar_type::c128, layout::col_major,
                              {matrix::identity(n).block(0, 0, n, b.rows()) * b});
  detail::job work = make_job(routine::lstsq, {.a = triangle.view(), .b = sides.view()});
  work.way = route::vendor;
  detail::host::run_steps([&](engine& cpu) {
    wave w(cpu, work, 0, 1, work.type);
    const inverted_blocks blocks(w, w.a, w.make(n, room));
    const detail::matrices x = blocks.spare().block(0, 0, b.rows(), b.cols());
    w.copy({.from = w.b, .to = x});
    blocks.divide(x, adjoint);
    w.copy({.from = x, .to = w.b});
  });
  return sides.get(0).block(0, 0, b.rows(), b.cols());
}

TEST(inverted_blocks, divide_by_any_leading_part_of_a_triangle_within_their_room) {
  reference::generator random{scalar_type::c128, 1};
  // What lies below the diagonal must not be read.
  matrix r = random.normal(n, n);
  for (index_t i = 0; i < n; ++i) r(i, i) = r(i, i) + 20.0;
  for (const index_t room : {inverted_blocks::least_room, n}) {
    for (const index_t rows : {index_t{5}, index_t{64}, n}) {
      for (const bool adjoint : {false, true}) {
        const matrix b = random.normal(rows, 32);
        const matrix t = r.block(0, 0, rows, rows).only(part::upper);
        const matrix x = divided_by_blocks(r, b, room, adjoint);
        EXPECT_LT(reference::solve_ratio(adjoint ? t.adjoint() : t, b, x, scalar_type::c128),
                  ratio_limit)
            << room << " " << rows << " " << adjoint;
      }
    }
  }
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
  if (!on.on_gpu) GTEST_SKIP() << "only the GPU inverts blocks";
  // I - (1 - s) v v^H has the singular values 1 and s, and v decays so that each diagonal block of
  // the factor is well conditioned.
  constexpr index_t order = 1100;
  constexpr double cut = 1e-3;
  matrix v = random.normal(order, 1);
  for (index_t i = 0; i < order; ++i) v(i) *= std::exp(static_cast<double>(-i) / 150);
  const matrix projector = v * v.adjoint() * (1 / (v.adjoint() * v)(0).real());
  const matrix x = random.normal(order, 1);
  const matrix seen = x - projector * x;
  request asked{routine::lstsq, {}, {}, next_layout(), cut};
  for (const double s : {0.5, 1.1 * cut, 0.9 * cut}) {
    asked.a.push_back(matrix::identity(order) - projector * (1 - s));
    asked.b.push_back(asked.a.back() * x);
  }
  const answer got = on.solve(asked);
  EXPECT_EQ(got.ranks, (std::vector<int>{order, order, order - 1}));
  EXPECT_LT((got.x[0] - x).norm(), 100 * eps * x.norm());
  EXPECT_LT((got.x[2] - seen).norm(), order * eps * x.norm());
}

SHOAL_RUN_ON(long_factors,
             backends_on(route::vendor, std::array{scalar_type::f32, scalar_type::c128}));

}  // namespace
}  // namespace shoal::testing
