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

/// The binary exponents that bring a matrix as a whole, and each of its right-hand sides, near 1.
template <class Mesh, class K>
struct system_scale {
  int matrix = 0;
  row<int, Mesh, K> sides;
  bool not_finite = false;

  /// Leaves everything as it is, until `measure`.
  template <class Space>
  SHOAL_FN system_scale(const Mesh& mesh, K k, Space& space)
      : sides(make_row<int>(mesh, k, space)) {
    SHOAL_UNROLL
    for (int c = 0; c < slot_count<Mesh::width>(k); ++c) sides[c] = 0;
  }

  template <class A, class B>
  SHOAL_FN void measure(const Mesh& mesh, const A& a, const B& b) {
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

  template <class A, class B>
  SHOAL_FN void apply(A& a, B& b) const {
    scale_down(a, [&](int /*c*/) { return matrix; });
    scale_down(b, [&](int c) { return sides[c]; });
  }
};

/// The 1-norm of each right-hand side, summed as blocks of rows go by.
template <class T, class Mesh, class K>
class side_sizes {
  using R = real_t<T>;

 public:
  template <class Space>
  SHOAL_FN side_sizes(const Mesh& mesh, K k, Space& space)
      : k_(k), shares_(make_row<R>(mesh, k, space)) {
    SHOAL_UNROLL
    for (int c = 0; c < slot_count<Mesh::width>(k_); ++c) shares_[c] = R(0);
  }

  template <class B>
  SHOAL_FN void add(const B& b) {
    for_each_slot(b, [&](int r, int c) { shares_[c] = shares_[c] + abs1(b(r, c)); });
  }

  /// Whether each of this lane's sides is zero, or lies between `small` and its reciprocal.
  SHOAL_FN mask_t<T> need_no_scaling(const Mesh& mesh) const {
    const R small(limits_of<T>::small);
    mask_t<T> sound(true);
    SHOAL_UNROLL
    for (int c = 0; c < slot_count<Mesh::width>(k_); ++c) {
      const R size = mesh.column_sum(shares_[c]);
      sound = sound && (size == R(0) || (size > small && size * small < R(1)));
    }
    return sound;
  }

 private:
  K k_;
  row<R, Mesh, K> shares_;
};

}  // namespace shoal::detail
