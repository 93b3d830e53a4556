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

/// The row slots [first, last) that hold the off-diagonal entries of a triangle's column k.
template <part Triangle>
struct off_diagonal {
  int first, last;

  template <class Mesh>
  SHOAL_FN off_diagonal(const Mesh& /*mesh*/, const pivot& k, int row_slots)
      : first(Triangle == part::lower ? k.next_row_slot : 0),
        last(Triangle == part::lower ? row_slots : k.row_slot + (Mesh::height > 1 ? 1 : 0)) {}

  /// Zeros the entries that share the diagonal's slot without being strictly inside the triangle.
  template <class Mesh, class Column>
  static SHOAL_FN void mask(const Mesh& mesh, const pivot& k, Column& column) {
    const auto entry = column[k.row_slot];
    const bool inside = Triangle == part::lower ? mesh.p > k.p : mesh.p < k.p;
    column[k.row_slot] = select(inside, entry, decltype(entry)(0));
  }
};

/// Shares column k of a triangle, masked to its off-diagonal entries, and returns what this lane
/// held in the diagonal's slot.
template <part Triangle, class Mesh, class Matrix, class Column>
SHOAL_FN auto share_off_diagonal(const Mesh& mesh, const Matrix& t, const pivot& k,
                                 Column& column) {
  const bool lower = Triangle == part::lower;
  mesh.share_column(t, k, lower ? k.row_slot : 0, lower ? t.row_slots() : k.row_slot + 1, column);
  const auto diagonal = column[k.row_slot];
  off_diagonal<Triangle>::mask(mesh, k, column);
  return diagonal;
}

/// One step: solves for row k of b, and subtracts its multiples from the rows still to come.
template <part Triangle, class Diagonal, class Mesh, class Column, class D, class B>
SHOAL_FN void eliminate(const Mesh& mesh, const pivot& k, const Column& column, D diagonal, B& b) {
  const off_diagonal<Triangle> rows(mesh, k, b.row_slots());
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
template <part Triangle, class Diagonal, class Mesh, class Matrix, class B, class Space>
SHOAL_FN void substitute_adjoint(const Mesh& mesh, const Matrix& t, B& b, Space space) {
  using T = typename Matrix::value_type;
  constexpr auto order = Triangle == part::lower ? direction::backward : direction::forward;
  auto column = make_column<T>(mesh, t.rows(), space);
  for_each_pivot<order>(mesh, t.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    const bool mine = mesh.p == k.p;
    const T diagonal = select(mine, conj(share_off_diagonal<Triangle>(mesh, t, k, column)), T(1));
    const off_diagonal<Triangle> rows(mesh, k, b.row_slots());
    for_each_col_slot(b, [&](int c) {
      // The newest unknown comes last, so the rest of the sum need not wait for it.
      T sum = select(mine, b(k.row_slot, c), T(0));
      SHOAL_UNROLL
      for (int i = rows.first; i < rows.last; ++i) {
        const int r = Triangle == part::lower ? rows.first + rows.last - 1 - i : i;
        sum = multiply_add(-conj(column[r]), b(r, c), sum);
      }
      const T x = Diagonal::solve(mesh.column_sum(sum), diagonal);
      b(k.row_slot, c) = select(mine, x, b(k.row_slot, c));
    });
  });
}

}  // namespace shoal::detail
