// Forward and back substitution on tiles (LAPACK: trsm).
//
// The triangle is read, the right-hand sides b become the solution. A zero on the diagonal gives
// Inf or NaN: callers check.
#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::detail {

/// A triangle's diagonal as it is.
struct plain_diagonal {
  template <class T, class D>
  static SHOAL_FN T solve(T b, D diagonal) {
    return divide(b, diagonal);
  }
};

/// The same, where it is known to be real.
struct real_diagonal {
  template <class T, class D>
  static SHOAL_FN T solve(T b, D diagonal) {
    return divide(b, real(diagonal));
  }
};

/// A real diagonal stored as its reciprocals.
struct inverted_diagonal {
  template <class T, class D>
  static SHOAL_FN T solve(T b, D diagonal) {
    return b * real(diagonal);
  }
};

/// Ones, whatever is stored there.
struct unit_diagonal {
  template <class T, class D>
  static SHOAL_FN T solve(T b, D /*diagonal*/) {
    return b;
  }
};

/// The row slots [first, last) that hold the off-diagonal entries of a triangle's column k.
template <part Triangle, class Mesh>
struct off_diagonal {
  int first, last;

  SHOAL_FN off_diagonal(const pivot& k, int row_slots)
      : first(Triangle == part::lower ? k.next_row_slot : 0),
        last(Triangle == part::lower ? row_slots : k.row_slot + (Mesh::height > 1 ? 1 : 0)) {}
};

/// Zeros the entries of column k that share the diagonal's slot without being strictly inside the
/// triangle, and returns what this lane held there.
template <part Triangle, class Mesh, class Column>
SHOAL_FN auto remove_diagonal(const Mesh& mesh, const pivot& k, Column& column) {
  const auto held = column[k.row_slot];
  const bool inside = Triangle == part::lower ? mesh.p > k.p : mesh.p < k.p;
  column[k.row_slot] = select(inside, held, decltype(held)(0));
  return held;
}

/// Shares column k of a triangle, then does `remove_diagonal`.
template <part Triangle, class Mesh, class Matrix, class Column>
SHOAL_FN auto share_off_diagonal(const Mesh& mesh, const Matrix& t, const pivot& k,
                                 Column& column) {
  const bool lower = Triangle == part::lower;
  mesh.share_column(t, k, lower ? k.row_slot : 0, lower ? t.row_slots() : k.row_slot + 1, column);
  return remove_diagonal<Triangle>(mesh, k, column);
}

/// The same without the sharing: only the lanes that hold column k get it.
template <part Triangle, class Mesh, class Matrix, class Column>
SHOAL_FN auto take_off_diagonal(const Mesh& mesh, const Matrix& t, const pivot& k, Column& column) {
  SHOAL_UNROLL
  for (int r = 0; r < t.row_slots(); ++r) column[r] = t(r, k.col_slot);
  return remove_diagonal<Triangle>(mesh, k, column);
}

/// One step: solves for row k of b, and subtracts its multiples from the rows still to come.
template <part Triangle, class Diagonal, class Mesh, class Column, class D, class B>
SHOAL_FN void eliminate(const Mesh& mesh, const pivot& k, const Column& column, D diagonal, B& b) {
  const off_diagonal<Triangle, Mesh> rows(k, b.row_slots());
  for_each_col_slot(b, [&](int c) {
    const auto x = Diagonal::solve(mesh.from_row(b(k.row_slot, c), k.p), diagonal);
    SHOAL_UNROLL
    for (int r = rows.first; r < rows.last; ++r) b(r, c) = multiply_add(-column[r], x, b(r, c));
    b(k.row_slot, c) = select(mesh.p == k.p, x, b(k.row_slot, c));
  });
}

/// b := t^-1 b
template <part Triangle, class Diagonal, class Mesh, class Matrix, class B, class Space>
SHOAL_FN void substitute(const Mesh& mesh, const Matrix& t, B& b, Space space) {
  constexpr auto order = Triangle == part::lower ? direction::forward : direction::backward;
  auto column = make_column<typename Matrix::value_type>(mesh, t.rows(), space);
  for_each_pivot<order>(mesh, t.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    const auto diagonal = mesh.from_row(share_off_diagonal<Triangle>(mesh, t, k, column), k.p);
    eliminate<Triangle, Diagonal>(mesh, k, column, diagonal, b);
  });
}

/// b := t^-H b. Row k of t^H is column k of t, so each unknown costs one inner product.
///
/// Column k normally goes to the lanes that hold b. A single right-hand side goes the other way,
/// once: every column of lanes gets a copy, and the one that holds column k solves for unknown k.
template <part Triangle, class Diagonal, class Mesh, class Matrix, class B, class Space>
SHOAL_FN void substitute_adjoint(const Mesh& mesh, const Matrix& t, B& b, Space space) {
  using T = typename Matrix::value_type;
  constexpr auto order = Triangle == part::lower ? direction::backward : direction::forward;
  constexpr bool b_moves = Mesh::width > 1 && capacity_of<typename B::cols_type> == 1;
  auto column = make_column<T>(mesh, t.rows(), space);
  if constexpr (b_moves) {
    mesh.share_column(b, Mesh::pivot_at(0), 0, b.row_slots(), column);
    for_each_slot(b, [&](int r, int c) { b(r, c) = column[r]; });
  }

  for_each_pivot<order>(mesh, t.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    const bool mine = mesh.p == k.p;
    const T held = b_moves ? take_off_diagonal<Triangle>(mesh, t, k, column)
                           : share_off_diagonal<Triangle>(mesh, t, k, column);
    const T diagonal = select(b_moves ? mesh.owns(k) : mine, conj(held), T(1));
    const off_diagonal<Triangle, Mesh> rows(k, b.row_slots());
    for_each_col_slot(b, [&](int c) {
      // The newest unknown comes last, so the rest of the sum need not wait for it.
      T sum = select(mine, b(k.row_slot, c), T(0));
      SHOAL_UNROLL
      for (int i = rows.first; i < rows.last; ++i) {
        const int r = Triangle == part::lower ? rows.first + rows.last - 1 - i : i;
        sum = multiply_add(-conj(column[r]), b(r, c), sum);
      }
      T x = Diagonal::solve(mesh.column_sum(sum), diagonal);
      if constexpr (b_moves) x = mesh.from_owner(x, k);
      b(k.row_slot, c) = select(mine, x, b(k.row_slot, c));
    });
  });

  if constexpr (b_moves) {
    for_each_slot(b, [&](int r, int c) { b(r, c) = select(mesh.q == 0, b(r, c), T(0)); });
  }
}

}  // namespace shoal::detail
