// Solves a x = b for a general square a, by LU with partial pivoting, in one pass over memory
// (LAPACK: gesv).
//
// Reads all of a, and b. Writes x, which may be b. Fails with `singular` when a pivot is zero.
#pragma once

#include "shoal/ops/lu.hpp"
#include "shoal/ops/square_system.hpp"

namespace shoal {
namespace detail {

/// Substitution with l or u as `factor_lu` left them, in rows that were never moved. The rows of b
/// go by the same labels.
template <class Mesh, class Tile, class Order>
class labelled_triangles {
  using T = typename Tile::value_type;

 public:
  SHOAL_FN labelled_triangles(const Mesh& mesh, const Tile& lu, const Order& order)
      : mesh_(mesh), lu_(lu), order_(order) {}

  /// x := u^-1 b, with its rows in order. A row of b that has given its unknown is never read
  /// again, so nothing protects it, and what lies below the diagonal does not matter.
  template <class B, class Space>
  SHOAL_FN void back_substitute(B& b, B& x, Space space) const {
    sweep<part::all, direction::backward>(
        space, [&](const pivot& k, const labelled_row& row, const auto& column, T diagonal)
                   SHOAL_INLINE_LAMBDA {
                     const divisor<T> by(diagonal);
                     order_.read_all(row, b, 0, [&](int c, T side) SHOAL_INLINE_LAMBDA {
                       const T unknown = by(side);
                       x(k.row_slot, c) = select(mesh_.p == k.p, unknown, x(k.row_slot, c));
                       SHOAL_UNROLL
                       for (int r = 0; r < b.row_slots(); ++r)
                         b(r, c) = multiply_add(-column[r], unknown, b(r, c));
                     });
                   });
  }

  /// b := t^-1 b
  template <part Triangle, class B, class Space>
  SHOAL_FN void solve(B& b, Space space) const {
    constexpr auto way = Triangle == part::lower ? direction::forward : direction::backward;
    sweep<Triangle, way>(space, [&](const pivot& /*k*/, const labelled_row& row, const auto& column,
                                    T diagonal) SHOAL_INLINE_LAMBDA {
      const divisor<T> by(diagonal);
      for_each_col_slot(b, [&](int c) {
        const T x = by(order_.read(row, [&](int r) { return b(r, c); }));

        SHOAL_UNROLL
        for (int r = 0; r < b.row_slots(); ++r) {
          b(r, c) = select(order_.is(r, row), x, multiply_add(-column[r], x, b(r, c)));
        }
      });
    });
  }

  /// b := t^-H b
  template <part Triangle, class B, class Space>
  SHOAL_FN void solve_adjoint(B& b, Space space) const {
    constexpr auto way = Triangle == part::lower ? direction::backward : direction::forward;
    sweep<Triangle, way>(space, [&](const pivot& /*k*/, const labelled_row& row, const auto& column,
                                    T diagonal) SHOAL_INLINE_LAMBDA {
      const divisor<T> by(conj(diagonal));
      for_each_col_slot(b, [&](int c) {
        T sum(0);
        SHOAL_UNROLL
        for (int r = 0; r < b.row_slots(); ++r) {
          sum = multiply_add(select(order_.is(r, row), T(1), -conj(column[r])), b(r, c), sum);
        }
        const T x = by(mesh_.column_sum(sum));
        SHOAL_UNROLL
        for (int r = 0; r < b.row_slots(); ++r) b(r, c) = select(order_.is(r, row), x, b(r, c));
      });
    });
  }

 private:
  /// Passes each column to `step` with its diagonal entry, and with zeros outside the given part.
  template <part Triangle, direction Way, class Space, class Step>
  SHOAL_FN void sweep(Space space, Step step) const {
    auto column = make_column<T>(mesh_, lu_.rows(), space);
    for_each_pivot<Way, Order::loops>(mesh_, lu_.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const labelled_row row = order_.at(k);
      mesh_.share_column(lu_, k, 0, lu_.row_slots(), column);
      T diagonal(1);
      if constexpr (Triangle != part::lower)
        diagonal = order_.read(row, [&](int r) { return column[r]; });
      if constexpr (Triangle != part::all) {
        SHOAL_UNROLL
        for (int r = 0; r < lu_.row_slots(); ++r) {
          column[r] = select(order_.template inside<Triangle>(r, row), column[r], T(0));
        }
      }
      step(k, row, column, diagonal);
    });
  }

  const Mesh& mesh_;
  const Tile& lu_;
  const Order& order_;
};

struct general_solver {
  static constexpr part triangle = part::all;
  static constexpr bool hermitian = false;
  static constexpr bool takes_any_column_order = true;
  template <class Group>
  using mesh_for = pivoting_mesh<Group>;

  static SHOAL_FN constexpr index_t own_bytes(footprint f, index_t n, index_t k) {
    return row_order_bytes(f, n) + f.tile(n, k);
  }

  template <class Mesh, class A, class B, class Inspect, class Space>
  static SHOAL_FN auto solve(const Mesh& mesh, A& a, B& b, Inspect inspect, Space space) {
    using T = typename A::value_type;
    auto order = make_row_order<pivot_rule::nearly_largest>(mesh, a, space);
    const auto result = factor_lu<!same<Inspect, ignore>>(mesh, a, b, order, space);
    const labelled_triangles factors(mesh, a, order);

    auto x = make_tile<T>(mesh, b.rows(), b.cols(), space);
    set_zero(x);
    factors.back_substitute(b, x, space);
    copy(mesh, x, b);

    // This is the inverse of a with its rows permuted, which has the same norm.
    const auto apply_inverse = [&](auto& v, bool adjoint, Space rest) SHOAL_INLINE_LAMBDA {
      if (adjoint) {
        factors.template solve_adjoint<part::upper>(v, rest);
        factors.template solve_adjoint<part::lower>(v, rest);
      } else {
        factors.template solve<part::lower>(v, rest);
        factors.template solve<part::upper>(v, rest);
      }
    };
    inspect(apply_inverse, space);
    return result;
  }
};

}  // namespace detail

template <detail::group Group, class A, class B, class X, class Space = in_registers,
          class Condition = discard>
SHOAL_FN status solve(const Group& g, A a, B b, X x, Space space = {}, Condition condition = {}) {
  return detail::checked_square_system<detail::general_solver>(g, a, b, x, condition, space);
}

template <class T, class Group>
SHOAL_FN constexpr index_t solve_workspace(index_t n, index_t right_hand_sides = 1) {
  return detail::square_system_bytes<detail::general_solver, T, Group>(n, right_hand_sides);
}

}  // namespace shoal
