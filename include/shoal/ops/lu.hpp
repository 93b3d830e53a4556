// The factorisation p a = l u with partial pivoting (LAPACK: getrf, with the same choice of
// pivots).
//
// Reads all of a. Writes lu, which may be a: u on and above the diagonal, and below it l without
// its unit diagonal. Step k swapped rows k and pivots(k), counted from 0. Fails with `singular`
// when a pivot is zero.
#pragma once

#include "shoal/core/divisor.hpp"
#include "shoal/core/status.hpp"
#include "shoal/core/transfer.hpp"
#include "shoal/ops/row_order.hpp"

namespace shoal {
namespace detail {

/// Overwrites a, which has at least as many rows as columns, with u and, if KeepsL, with l; and b
/// with l^-1 p b. The rows of both stay where they were; `order` says where they belong.
template <bool KeepsL, class Mesh, class A, class B, class Order, class Space>
SHOAL_FN auto factor_lu(const Mesh& mesh, A& a, B& b, Order& order, Space space) {
  using T = typename A::value_type;
  auto l = make_column<T>(mesh, a.rows(), space);
  verdict<mask_t<T>> result{.breakdown = status::singular};
  // An entry that overflows spreads down its column, and so reaches a pivot.
  finite_probe<T> pivots;

  const auto step = [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    mesh.share_column(a, k, 0, a.row_slots(), l);
    const labelled_row row = order.choose(k, l);
    const T diagonal = order.read(row, [&](int r) { return l[r]; });
    const auto zero = diagonal == T(0);
    result.broke_down = result.broke_down || zero;
    pivots.add(diagonal);

    // Column k of l. It is zero in the finished rows, which therefore stay put.
    const divisor<T> by(select(zero, T(1), diagonal));
    SHOAL_UNROLL
    for (int r = 0; r < a.row_slots(); ++r) {
      const auto below = order.template inside<part::lower>(r, row);
      l[r] = select(below, by(l[r]), T(0));
      if constexpr (KeepsL)
        a(r, k.col_slot) =
            select(mesh.q == k.q, select(below, l[r], a(r, k.col_slot)), a(r, k.col_slot));
    }

    const auto update = [&](auto& t, int c, T u) SHOAL_INLINE_LAMBDA {
      SHOAL_UNROLL
      for (int r = 0; r < t.row_slots(); ++r) t(r, c) = multiply_add(-l[r], u, t(r, c));
    };
    order.read_all(row, a, k.next_col_slot, [&](int c, T u) SHOAL_INLINE_LAMBDA {
      const bool holds_l = KeepsL && c == k.col_slot && mesh.q <= k.q;
      update(a, c, select(holds_l, T(0), u));
    });
    order.read_all(row, b, 0, [&](int c, T u) SHOAL_INLINE_LAMBDA { update(b, c, u); });
  };
  for_each_pivot<direction::forward, Order::loops>(mesh, a.cols(), step);
  result.not_finite = pivots.tripped();
  return result;
}

SHOAL_FN constexpr index_t lu_bytes(footprint f, index_t m, index_t n) {
  return f.tile(m, n) + row_order_bytes(f, m) + f.column(m);
}

/// Writes `first` + each interchange.
template <class Mesh, class Tile, class Order, class Pivots>
SHOAL_FN void store_pivots(const Mesh& mesh, const Tile& a, const Order& order, int first,
                           const Pivots& pivots) {
  SHOAL_UNROLL
  for (int r = 0; r < a.row_slots(); ++r) {
    if (mesh.stores() && mesh.q == 0 && mesh.row(r) < pivots.rows()) {
      pivots(mesh.row(r)) = first + order.interchange(r);
    }
  }
}

/// a may be a tall panel that starts at row `first` of a larger matrix.
template <class Mesh, class A, class LU, class Pivots, class Space>
SHOAL_FN verdict<bool> run_lu_factor(const Mesh& mesh, const A& a, const LU& lu,
                                     const Pivots& pivots, int first, Space space) {
  using T = typename A::value_type;
  auto matrix = make_tile<T>(mesh, a.rows(), a.cols(), space);
  auto no_sides = make_tile<T>(mesh, a.rows(), fixed<0>{}, space);
  auto order = make_row_order<pivot_rule::lapack>(mesh, matrix, space);
  load(mesh, a, matrix);
  const bool bad_input = screen_input(mesh, matrix);
  auto result = factor_lu<true>(mesh, matrix, no_sides, order, space);
  result.not_finite = result.not_finite || bad_input;

  poison(matrix, result.failed());
  mesh.group.sync();  // In place, a lane writes rows that others have read.
  store(mesh, matrix, lu, [&](int r) { return order.position(r); });
  store_pivots(mesh, matrix, order, first, pivots);
  return result;
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t lu_factor_workspace(index_t n) {
  using namespace detail;
  return lu_bytes(footprint_of<scalar_for_t<T>, pivoting_mesh<Group>>(), n, n);
}

template <detail::group Group, class A, class LU, class Pivots, class Space = in_registers>
SHOAL_FN status lu_factor(const Group& g, A a, LU lu, Pivots pivots, Space space = {}) {
  using namespace detail;
  require_one_type<A, LU>();
  const auto n = a.rows();
  if (!has_shape(a, n, n) || !has_shape(lu, n, n) || !is_index_list(pivots, n) ||
      !holds(space, lu_factor_workspace<typename A::value_type, Group>(n))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_lu_factor(pivoting_mesh<Group>(g), a, lu, pivots, 0, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
