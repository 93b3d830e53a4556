// Matrices whose entries are worked out when they are read. They load as views do.
#pragma once

#include "shoal/core/view.hpp"

namespace shoal::detail {

/// Entry (i, j) is `entry(i, j)`. An offset holds both indices.
template <class T, class Rows, class Cols, class Entry>
struct computed_view {
  using value_type = T;
  using rows_type = Rows;
  using cols_type = Cols;
  using row_stride_type = index_t;
  using col_stride_type = index_t;
  static constexpr int alignment = 0;

  Rows height;
  Cols width;
  Entry entry;

  SHOAL_FN Rows rows() const { return height; }
  SHOAL_FN Cols cols() const { return width; }
  static SHOAL_FN index_t offset(index_t i, index_t j) { return i + j * (index_t{1} << 32); }
};

template <class T, class Rows, class Cols, class Entry>
SHOAL_FN void read(const computed_view<T, Rows, Cols, Entry>& v, index_t offset, T (&values)[1]) {
  values[0] = v.entry(static_cast<int>(offset & 0xffffffff), static_cast<int>(offset >> 32));
}

template <class T>
struct identity_entry {
  SHOAL_FN T operator()(int i, int j) const { return T(i == j ? 1 : 0); }
};

template <class T, class N>
SHOAL_FN computed_view<T, N, N, identity_entry<T>> identity_view(N n) {
  return {n, n, {}};
}

enum class symmetry { none, symmetric, hermitian };

/// What an entry becomes on the other side of the diagonal.
template <symmetry Kind, class T>
SHOAL_FN T reflected(T x) {
  return Kind == symmetry::hermitian ? conj(x) : x;
}

template <symmetry Kind, class View, class T = typename View::value_type>
struct unfolded_entry {
  View lower;

  SHOAL_FN T operator()(int i, int j) const {
    const T x = read_entry(lower, greater(i, j), lesser(i, j));
    if constexpr (Kind == symmetry::hermitian && is_complex<T>) {
      if (i == j && is_finite(x)) return T(real(x));
    }
    return i < j ? reflected<Kind>(x) : x;
  }
};

/// The whole matrix for which a lower triangle stands. Finite imaginary parts on the diagonal of a
/// Hermitian one count as zero. With no symmetry it is the view itself.
template <symmetry Kind, class View, class N = typename View::rows_type>
SHOAL_FN auto unfolded(const View& lower) {
  if constexpr (Kind == symmetry::none) {
    return lower;
  } else {
    using whole = computed_view<typename View::value_type, N, N, unfolded_entry<Kind, View>>;
    return whole{lower.rows(), lower.rows(), {lower}};
  }
}

}  // namespace shoal::detail
