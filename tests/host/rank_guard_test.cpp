// The rank of a large factor whose cut-off is too near for Frobenius norms to prove anything.
#include "staged/rank_guard.hpp"

#include <array>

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

}  // namespace
}  // namespace shoal::testing
