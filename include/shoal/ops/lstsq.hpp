// Minimises |a x - b| for each column of b, and among the minimisers takes the x of least norm
// (LAPACK: gelsd). a is m x n, of any shape and rank.
//
// Reads all of a and b. Writes x, and to `rss` one squared residual norm for each column of b.
// Singular values up to rcond times the largest count as zero; an rcond under 2^-40 (float) or
// 2^-336 (double) is raised to that. Rank loss is no failure, nor is an rss that overflows to Inf.
// A failed problem has rank 0.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/ops/minimum_norm.hpp"
#include "shoal/ops/running_factor.hpp"
#include "shoal/ops/scaling.hpp"

namespace shoal {

/// Asks for eps * max(m, n) in double precision, and eps * max(n, min(m, 64)) in single.
inline constexpr double default_rcond = -1;

struct [[nodiscard]] lstsq_result {
  shoal::status status;
  int rank;
};

namespace detail {

/// The cut-off in force. Below `small`, squared singular values could not be told from zero.
template <class T>
SHOAL_FN precision_t<T> effective_rcond(double rcond, index_t m, index_t n) {
  using P = precision_t<T>;
  const index_t size = greater(n, same<P, float> ? lesser<index_t>(m, 64) : m);
  const P chosen = rcond < 0 ? limits<P>::epsilon * static_cast<P>(size) : static_cast<P>(rcond);
  return lesser(greater(chosen, P{limits<P>::small}), P(1));
}

/// The rows of a block in a workspace.
SHOAL_FN constexpr index_t workspace_block_rows(int mesh_height, index_t m) {
  return lesser<index_t>(greater<index_t>(m, 1), greater(32, 8 * mesh_height));
}

/// Sums each lane's share of the squared residuals, applies `finish(c, sum)` and stores them.
template <class Mesh, class X, class Shares, class Finish, class View>
SHOAL_FN void store_rss(const Mesh& mesh, const X& x, const Shares& shares, Finish finish,
                        const View& rss) {
  if constexpr (!same<View, discard>) {
    using R = typename View::value_type;
    for_each_col_slot(x, [&](int c) {
      const R value[1] = {R(finish(c, mesh.column_sum(shares[c])))};
      if (mesh.p == 0 && mesh.col(c) < rss.rows() && mesh.stores()) {
        write(rss, rss.offset(mesh.col(c), 0), value);
      }
    });
  }
}

/// The fast pass for m >= n: no scaling and no decomposition beyond QR. Returns whether it cannot
/// vouch for what it stored, because of the rank, the range or a value that is not finite.
template <class Mesh, class A, class B, class X, class Rss, class Height, class Space>
SHOAL_FN auto try_lstsq(const Mesh& mesh, const A& a, const B& b, const X& x, const Rss& rss,
                        double rcond, Height height, Space space) {
  using T = typename A::value_type;
  auto factor = make_factor_for(mesh, a, b, space);
  using R = real_t<typename decltype(factor)::value_type>;

  side_sizes<T, Mesh, stored_t<Space, typename B::cols_type>> b_sizes(mesh, b.cols(), space);
  const auto measure = [&](const auto& /*a_block*/, const auto& b_block) { b_sizes.add(b_block); };
  absorb_rows(mesh, factor, a, b, height, measure, space);
  substitute<part::upper, real_diagonal>(mesh, factor.r, factor.c, space);

  // With |r|, 1 / |r^-1| and each nonzero b between `small` and its reciprocal, nothing above
  // overflowed, and what underflowed was far below the rounding errors.
  const R small(limits_of<T>::small);
  const R norm2 = sum_of_squares(mesh, factor.r);
  const R inverse2 = bound_inverse(mesh, factor.r, space);
  const auto sides_sound = b_sizes.need_no_scaling(mesh);
  const auto sound =
      sides_sound &&
      proves_full_rank(norm2, inverse2, R(effective_rcond<T>(rcond, a.rows(), a.cols()))) &&
      norm2 * small * small < R(1) && inverse2 * small * small < R(0x1p-12);

  store(mesh, factor.c, x);
  store_rss(
      mesh, factor.c, factor.rss, [](int /*c*/, R sum) { return sum; }, rss);
  return mesh.group.any(!sound);
}

/// Undoes the scaling, decides the status and stores the results.
template <class Mesh, class Scale, class Solution, class Shares, class X, class Rss>
SHOAL_FN lstsq_result finish_lstsq(const Mesh& mesh, const Scale& scale, rank_found found,
                                   Solution& solution, const Shares& shares, const X& x,
                                   const Rss& rss) {
  using T = typename X::value_type;
  scale_up(solution, [&](int c) { return scale.sides[c] - scale.matrix; });
  finite_probe<T> probe;
  for_each_slot(solution, [&](int r, int c) { probe.add(T(solution(r, c))); });
  const bool overflowed = mesh.group.any(probe.tripped());

  const verdict<bool> result{scale.not_finite || overflowed, !found.converged,
                             status::not_converged};
  poison(solution, result.failed());
  store(mesh, solution, x);
  const auto unscale = [&](int c, auto sum) {
    return result.failed() ? not_a_number<decltype(sum)>() : times_pow2(sum, 2 * scale.sides[c]);
  };
  store_rss(mesh, solution, shares, unscale, rss);
  return {status_of(result), result.failed() ? 0 : found.rank};
}

/// m >= n: a = Q r, then x = r^+ Q^H b.
template <class Mesh, class A, class B, class X, class Rss, class Height, class Space>
SHOAL_FN lstsq_result tall_lstsq(const Mesh& mesh, const A& a, const B& b, const X& x,
                                 const Rss& rss, double rcond, Height height, Space space) {
  system_scale<Mesh, stored_t<Space, typename B::cols_type>> scale(mesh, b.cols(), space);
  scale.measure(mesh, a, b);
  auto factor = make_factor_for(mesh, a, b, space);
  using Kept = typename decltype(factor)::value_type;
  const auto rescale = [&](auto& a_block, auto& b_block) { scale.apply(a_block, b_block); };
  absorb_rows(mesh, factor, a, b, height, rescale, space);

  auto solution = make_tile<Kept>(mesh, a.cols(), b.cols(), space);
  const real_t<Kept> cut_off = effective_rcond<typename A::value_type>(rcond, a.rows(), a.cols());
  const auto found = solve_minimum_norm<system::direct>(
      mesh, factor.r, factor.c, solution, factor.rss, cut_off, !scale.not_finite, space);
  return finish_lstsq(mesh, scale, found, solution, factor.rss, x, rss);
}

/// m < n: a^H = Q r, then x = Q (r^H)^+ b. The whole of a is held at once.
template <class Mesh, class A, class B, class X, class Rss, class Space>
SHOAL_FN lstsq_result wide_lstsq(const Mesh& mesh, const A& a, const B& b, const X& x,
                                 const Rss& rss, double rcond, Space space) {
  using T = typename A::value_type;
  const auto m = smaller(a.rows(), a.cols());
  system_scale<Mesh, stored_t<Space, typename B::cols_type>> scale(mesh, b.cols(), space);
  scale.measure(mesh, a, b);
  auto adjoint = make_tile<T>(mesh, a.cols(), m, space);
  auto sides = make_tile<T>(mesh, m, b.cols(), space);
  load(mesh, transposed(a), adjoint);
  load(mesh, b, sides);
  for_each_slot(adjoint, [&](int r, int c) { adjoint(r, c) = conj(adjoint(r, c)); });
  scale.apply(adjoint, sides);
  const householder_qr factor(mesh, adjoint, space);

  auto r = make_tile<T>(mesh, m, m, space);
  auto coordinates = make_tile<T>(mesh, m, b.cols(), space);
  auto shares = make_row<real_t<T>>(mesh, b.cols(), space);
  copy<part::upper>(mesh, adjoint, r);
  for_each_col_slot(sides, [&](int c) { shares[c] = real_t<T>(0); });
  const auto cut_off = effective_rcond<T>(rcond, a.rows(), a.cols());
  const auto found = solve_minimum_norm<system::adjoint>(mesh, r, sides, coordinates, shares,
                                                         cut_off, !scale.not_finite, space);

  auto solution = make_tile<T>(mesh, a.cols(), b.cols(), space);
  copy(mesh, coordinates, solution);
  factor.apply_q(mesh, adjoint, solution, space);
  return finish_lstsq(mesh, scale, found, solution, shares, x, rss);
}

/// Enough for `try_lstsq` and `tall_lstsq`. `kept` describes the running factor's scalars.
SHOAL_FN constexpr index_t tall_lstsq_bytes(footprint f, footprint kept, index_t m, index_t n,
                                            index_t k) {
  const index_t streaming = absorb_rows_bytes(f, kept, workspace_block_rows(f.height, m), n, k);
  const index_t solving = kept.tile(n, k) + minimum_norm_bytes(kept, n, k);
  return f.row(k) + running_factor_bytes(kept, n, k) + greater(streaming, solving);
}

SHOAL_FN constexpr index_t wide_lstsq_bytes(footprint f, index_t m, index_t n, index_t k) {
  return 2 * f.row(k) + f.tile(n, m) + 2 * f.tile(m, k) + householder_qr_bytes(f, n) +
         f.tile(m, m) + greater(minimum_norm_bytes(f, m, k), f.tile(n, k));
}

/// The rows of a block: in registers, up to 8 a lane, as far as about 96 registers hold them.
template <class Mesh, class A, class B, class Space>
SHOAL_FN auto block_rows(const A& a, const B& b, Space /*space*/) {
  if constexpr (same<Space, workspace>) {
    return workspace_block_rows(Mesh::height, a.rows());
  } else {
    constexpr index_t row_registers =
        (slot_count<Mesh::width>(stored_t<Space, decltype(a.cols())>{}) +
         slot_count<Mesh::width>(stored_t<Space, decltype(b.cols())>{})) *
        index_t{sizeof(typename A::value_type) / 4};
    constexpr index_t slots = lesser<index_t>(1 + 96 / (row_registers + 1), 8);
    constexpr index_t most = greater<index_t>(capacity_of<typename A::rows_type>, 1);
    return fixed<lesser(slots * Mesh::height, most)>{};
  }
}

template <class Mesh, class A, class B, class X, class Rss, class Space>
SHOAL_FN lstsq_result run_lstsq(const Mesh& mesh, const A& a, const B& b, const X& x,
                                const Rss& rss, double rcond, Space space) {
  using M = typename A::rows_type;
  using N = typename A::cols_type;
  if constexpr (is_fixed<N> && capacity_of<M> < capacity_of<N>) {
    return wide_lstsq(mesh, a, b, x, rss, rcond, space);
  } else {
    if constexpr (!is_fixed<M> || capacity_of<M> < capacity_of<N>) {
      if (a.rows() < a.cols()) return wide_lstsq(mesh, a, b, x, rss, rcond, space);
    }
    return tall_lstsq(mesh, a, b, x, rss, rcond, block_rows<Mesh>(a, b, space), space);
  }
}

}  // namespace detail

/// Enough for any problem of up to m rows, n columns and that many right-hand sides.
template <class T, class Group>
SHOAL_FN constexpr index_t lstsq_workspace(index_t m, index_t n, index_t right_hand_sides = 1) {
  using namespace detail;
  const auto f = footprint_of<scalar_for_t<T>, tall_mesh<Group>>();
  const auto kept = footprint_of<widened_t<scalar_for_t<T>>, tall_mesh<Group>>();
  const index_t p = lesser(m, n);
  return greater(tall_lstsq_bytes(f, kept, m, p, right_hand_sides),
                 wide_lstsq_bytes(f, p, n, right_hand_sides));
}

/// The row count may be a run-time value without a workspace.
template <detail::group Group, class A, class B, class X, class Rss = discard,
          class Space = in_registers>
SHOAL_FN lstsq_result lstsq(const Group& g, A a, B b, X x, Rss rss = {},
                            double rcond = default_rcond, Space space = {}) {
  using namespace detail;
  using T = typename A::value_type;
  require_one_type<A, B, X>();
  const bool valid = has_shape(b, a.rows(), b.cols()) && has_shape(x, a.cols(), b.cols()) &&
                     is_optional_real_list<T>(rss, b.cols()) && rcond == rcond &&
                     holds(space, lstsq_workspace<T, Group>(a.rows(), a.cols(), b.cols()));
  if (!valid) return {status::invalid_argument, 0};
  g.sync();
  const auto result = run_lstsq(tall_mesh<Group>(g), a, b, x, rss, rcond, space);
  g.sync();
  return result;
}

}  // namespace shoal
