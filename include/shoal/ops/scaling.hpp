// Scaling by powers of two, which is exact, to keep sums of squares within range.
#pragma once

#include "shoal/core/transfer.hpp"

namespace shoal::detail {

/// The largest magnitude among this lane's rows of column j of a view.
template <class Mesh, class View, class T = typename View::value_type>
SHOAL_FN real_t<T> largest_in_column(const Mesh& mesh, const View& v, index_t j,
                                     finite_probe<T>& probe) {
  real_t<T> largest(0);
  for (index_t i = mesh.p; i < v.rows() && j < v.cols(); i += Mesh::height) {
    T entry[1];
    read(v, v.offset(i, j), entry);
    probe.add(entry[0]);
    largest = larger(largest, largest_part(entry[0]));
  }
  return largest;
}

/// The binary exponents that bring a matrix as a whole, and each of its right-hand sides, near 1.
template <class Mesh, class K>
struct system_scale {
  int matrix;
  row<int, Mesh, K> sides;
  bool not_finite;

  template <class A, class B, class Space>
  SHOAL_FN system_scale(const Mesh& mesh, const A& a, const B& b, Space& space)
      : sides(make_row<int>(mesh, b.cols(), space)) {
    using T = typename A::value_type;
    finite_probe<T> probe;
    real_t<T> largest(0);
    for (index_t j = mesh.q; j < a.cols(); j += Mesh::width) {
      largest = larger(largest, largest_in_column(mesh, a, j, probe));
    }
    matrix = exponent_of(mesh.group.max(largest));
    SHOAL_UNROLL
    for (int c = 0; c < slot_count<Mesh::width>(K(b.cols())); ++c) {
      sides[c] = exponent_of(mesh.column_max(largest_in_column(mesh, b, mesh.col(c), probe)));
    }
    not_finite = mesh.group.any(probe.tripped());
  }
};

/// Divides column slot c by 2^exponent(c), for exponents that `exponent_of` gave.
template <class Tile, class Exponent>
SHOAL_FN void scale_down(Tile& t, Exponent exponent) {
  using R = real_t<typename Tile::value_type>;
  for_each_col_slot(t, [&](int c) {
    const R factor = times_pow2(R(1), -exponent(c));
    SHOAL_UNROLL
    for (int r = 0; r < t.row_slots(); ++r) t(r, c) = t(r, c) * factor;
  });
}

/// Multiplies column slot c by 2^exponent(c), which itself need not be representable.
template <class Tile, class Exponent>
SHOAL_FN void scale_up(Tile& t, Exponent exponent) {
  for_each_slot(t, [&](int r, int c) { t(r, c) = times_pow2(t(r, c), exponent(c)); });
}

}  // namespace shoal::detail
