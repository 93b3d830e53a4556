// The estimate of a matrix's condition number in the 1-norm, |a| |a^-1| (LAPACK: lange and lacn2).
//
// Hager's method multiplies a few probes by a^-1 or a^-H, each chosen from the last result. Every
// product with a^-1 gives a lower bound on its norm. The number of probes is fixed, so that groups
// stay in step and a host can queue them without looking.
#pragma once

#include "shoal/ops/substitution.hpp"

namespace shoal::detail {

inline constexpr int condition_probes = 8;

SHOAL_FN constexpr bool probe_takes_adjoint(int probe) {
  return probe % 2 == 1 && probe < condition_probes - 1;
}

template <class R>
struct condition_estimator {
  R norm;
  R bound = 0;  ///< On |a^-1|, times `probe_size`.

  /// Keeps the products in range, however a is scaled.
  SHOAL_FN R probe_size() const { return lesser(norm, R(1)); }

  /// Inf if a product overflowed.
  SHOAL_FN R estimate() const {
    return bound == bound ? larger(bound * larger(norm, R(1)), R(1)) : times_pow2(R(1), 1 << 12);
  }

  /// Takes the product of the last probe from v, one column, and puts probe number `next` there.
  template <class Mesh, class V>
  SHOAL_FN void advance(const Mesh& mesh, V& v, int next) {
    using T = typename V::value_type;
    const auto exists = [&](int r) { return mesh.q == 0 && mesh.row(r) < v.rows(); };
    R sum(0);
    indexed<R> largest{R(-1), 0};
    if (next > 0) {
      for_each_slot(v, [&](int r, int c) {
        const R size = exists(r) ? modulus(v(r, c)) : R(0);
        sum = sum + size;
        largest = maximum{}(largest, indexed<R>{size, mesh.row(r)});
      });
      if (probe_takes_adjoint(next - 1)) {
        largest = mesh.group.argmax(largest.value, largest.index);
      } else {
        bound = maximum{}(bound, mesh.total(sum));
      }
    }

    const R n = static_cast<R>(index_t(v.rows()));
    for_each_slot(v, [&](int r, int c) {
      const int i = mesh.row(r);
      T entry(i == largest.index ? R(1) : R(0));
      if (next == 0) {
        entry = T(R(1) / n);
      } else if (next == condition_probes - 1) {
        // Alternating signs and growing sizes catch the matrices that mislead the other probes.
        entry =
            T((i % 2 == 0 ? R(2) : R(-2)) * (R(1) + R(i) / larger(n - R(1), R(1))) / (R(3) * n));
      } else if (probe_takes_adjoint(next)) {
        const R size = modulus(v(r, c));
        entry = size > R(0) ? divide(v(r, c), size) : T(1);
      }
      v(r, c) = exists(r) ? entry * probe_size() : T(0);
    });
  }
};

/// The largest column sum of a tile; with Hermitian, of the matrix whose lower triangle it holds.
template <bool Hermitian, class Mesh, class Tile, class Space>
SHOAL_FN auto one_norm(const Mesh& mesh, const Tile& a, Space space) {
  using T = typename Tile::value_type;
  using R = real_t<T>;
  R norm(0);
  if constexpr (Hermitian) {
    auto column = make_column<T>(mesh, a.rows(), space);
    auto above = make_column<R>(mesh, a.rows(), space);
    SHOAL_UNROLL
    for (int r = 0; r < a.row_slots(); ++r) above[r] = R(0);
    for_each_pivot<direction::forward>(mesh, a.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const T diagonal = share_off_diagonal<part::lower>(mesh, a, k, column);
      R sum = mesh.p == k.p ? above[k.row_slot] + abs(real(diagonal)) : R(0);
      SHOAL_UNROLL
      for (int r = k.row_slot; r < a.row_slots(); ++r) {
        const R size = modulus(column[r]);
        sum = sum + size;
        above[r] = above[r] + size;
      }
      norm = larger(norm, mesh.column_sum(sum));
    });
  } else {
    for_each_col_slot(a, [&](int c) {
      R sum(0);
      SHOAL_UNROLL
      for (int r = 0; r < a.row_slots(); ++r) sum = sum + modulus(a(r, c));
      norm = larger(norm, mesh.column_sum(sum));
    });
    norm = mesh.group.max(norm);
  }
  return norm;
}

/// `apply_inverse(v, adjoint, space)` overwrites a column with its product.
template <class T, class Mesh, class N, class Apply, class Space>
SHOAL_FN real_t<T> estimate_condition(const Mesh& mesh, N n, real_t<T> norm, Apply apply_inverse,
                                      Space space) {
  condition_estimator<real_t<T>> estimator{norm};
  auto v = make_tile<T>(mesh, n, fixed<1>{}, space);
  SHOAL_ROLLED
  for (int probe = 0; probe <= condition_probes; ++probe) {
    estimator.advance(mesh, v, probe);
    if (probe < condition_probes) apply_inverse(v, probe_takes_adjoint(probe), space);
  }
  return estimator.estimate();
}

}  // namespace shoal::detail
