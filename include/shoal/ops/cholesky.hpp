// The Cholesky factorisation a = l l^H of a Hermitian positive definite matrix (LAPACK: potrf).
//
// Reads the lower triangle of a; finite imaginary parts on its diagonal count as zero. Writes all
// of l, which may be a, with zeros above the diagonal. Fails with `not_positive_definite` when a
// pivot is not positive.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/transfer.hpp"
#include "shoal/ops/substitution.hpp"

namespace shoal {
namespace detail {

/// Rows [first, first + Rows) of column k, less what the finished columns take from them.
template <int Rows, class A, class Column>
SHOAL_FN void catch_up_rows(const A& a, int k, int first, Column& column) {
  typename A::value_type sums[Rows];
  for (int e = 0; e < Rows; ++e) sums[e] = a(first + e, k);
  for (int c = 0; c < k; ++c) {
    const auto factor = -conj(a(k, c));
    for (int e = 0; e < Rows; ++e) sums[e] = multiply_add(a(first + e, c), factor, sums[e]);
  }
  for (int e = 0; e < Rows; ++e) column[first + e] = sums[e];
}

/// The same for all rows from `first` on, as many at a time as there are.
template <int Rows = 8, class A, class Column>
SHOAL_FN void catch_up(const A& a, int k, int first, Column& column) {
  for (; first + Rows <= a.row_slots(); first += Rows) catch_up_rows<Rows>(a, k, first, column);
  if constexpr (Rows > 1) catch_up<Rows - 1>(a, k, first, column);
}

/// Overwrites the lower triangle of a with l, its diagonal stored as Diagonal says, and b with
/// l^-1 b. Returns whether a pivot was not positive. Entries of l are at most the square root of
/// a's diagonal, so no scaling is needed.
template <class Diagonal, class Mesh, class A, class B, class Space>
SHOAL_FN auto factor_cholesky(const Mesh& mesh, A& a, B& b, Space space) {
  using T = typename A::value_type;
  using R = real_t<T>;
  auto l = make_column<T>(mesh, a.rows(), space);
  mask_t<T> positive(true);
  // Packs in memory put off a column's updates until it is needed, and so store it only once.
  constexpr bool defers = is_pack<T> && !is_bounded<typename A::rows_type>;

  for_each_pivot<direction::forward>(mesh, a.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    if constexpr (defers) {
      catch_up(a, k.col_slot, k.row_slot, l);
    } else {
      mesh.share_column(a, k, k.row_slot, a.row_slots(), l);
    }
    const R square = mesh.from_row(real(remove_diagonal<part::lower>(mesh, k, l)), k.p);
    positive = positive && square > R(0);
    const R inverse = rsqrt(square);

    // Column k of l.
    SHOAL_UNROLL
    for (int r = k.next_row_slot; r < a.row_slots(); ++r) {
      l[r] = l[r] * inverse;
      a(r, k.col_slot) = select(mesh.q == k.q, l[r], a(r, k.col_slot));
    }
    const T diagonal(same<Diagonal, inverted_diagonal> ? inverse : sqrt(square));
    a(k.row_slot, k.col_slot) = select(mesh.owns(k), diagonal, a(k.row_slot, k.col_slot));

    // The trailing triangle loses l l^H. Since l is zero down to row k, finished columns stay put.
    SHOAL_UNROLL
    for (int c = k.next_col_slot; !defers && c < a.col_slots(); ++c) {
      const int top = c * Mesh::width / Mesh::height;
      const T factor = -conj(mesh.from_row(l[top], c * Mesh::width % Mesh::height + mesh.q));
      SHOAL_UNROLL
      for (int r = top; r < a.row_slots(); ++r) a(r, c) = multiply_add(l[r], factor, a(r, c));
    }

    eliminate<part::lower, inverted_diagonal>(mesh, k, l, inverse, b);
  });
  return !positive;
}

SHOAL_FN constexpr index_t cholesky_bytes(footprint f, index_t n) {
  return f.tile(n, n) + f.column(n);
}

template <class Mesh, class A, class L, class Space>
SHOAL_FN auto run_cholesky(const Mesh& mesh, const A& a, const L& l, Space space) {
  using T = typename A::value_type;
  auto matrix = make_tile<T>(mesh, a.rows(), a.rows(), space);
  auto no_sides = make_tile<T>(mesh, a.rows(), fixed<0>{}, space);
  load<part::lower>(mesh, a, matrix);

  verdict<mask_t<T>> result{.breakdown = status::not_positive_definite};
  result.not_finite = screen_input(mesh, matrix);
  result.broke_down = factor_cholesky<real_diagonal>(mesh, matrix, no_sides, space);

  copy<part::lower>(mesh, matrix, matrix);
  poison(matrix, result.failed());
  store(mesh, matrix, l);
  return result;
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t cholesky_workspace(index_t n) {
  using namespace detail;
  return cholesky_bytes(footprint_of<scalar_for_t<T>, square_mesh<Group>>(), n);
}

template <detail::group Group, class A, class L, class Space = in_registers>
SHOAL_FN status cholesky(const Group& g, A a, L l, Space space = {}) {
  using namespace detail;
  require_one_type<A, L>();
  const auto n = a.rows();
  if (!has_shape(a, n, n) || !has_shape(l, n, n) ||
      !holds(space, cholesky_workspace<typename A::value_type, Group>(n))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_cholesky(square_mesh<Group>(g), a, l, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
