// The reduced singular value decomposition a = u diag(s) vh (LAPACK: gesvj, one-sided Jacobi).
//
// Reads all of a, m x n. With p = min(m, n), writes u, m x p with orthonormal columns; the real s
// in descending order; and vh, p x n with orthonormal rows. That holds at any rank. Either of u and
// vh may be a, if it has a's shape. A singular value under about 1e-4 sqrt(m n) eps times the
// largest entry comes out as 0.
#pragma once

#include "shoal/ops/jacobi.hpp"

namespace shoal {
namespace detail {

/// u^H u
template <class T, class R = real_t<T>>
struct singular_form {
  using P = precision_t<T>;
  /// A shorter column of the scaled matrix has no direction to speak of.
  static constexpr P vanished = 16 * limits<P>::epsilon;
  /// The length of the column that takes its place, and is then made orthogonal to the rest.
  static constexpr P substitute = 128 * vanished;
  /// Singular values up to here may be the substitutes'.
  static constexpr P zero = 4 * substitute;

  int rows, cols;

  template <class Tournament, class Column>
  static SHOAL_FN pair_products<T> products(const Tournament& t, Column& x, Column& y) {
    pair_products<T> p;
    SHOAL_UNROLL
    for (int s = 0; s < x.top(); ++s) {
      p.xx = add_square(x[s], p.xx);
      p.yy = add_square(y[s], p.yy);
      p.xy = multiply_add(conj(x[s]), y[s], p.xy);
    }
    return p.summed(t);
  }

  static SHOAL_FN mask_t<T> is_coupled(const pair_products<T>& p, R tolerance2) {
    return lesser(p.xx, p.yy) > R(vanished * vanished) &&
           add_square(p.xy, R(0)) > p.xx * p.yy * tolerance2;
  }
  static SHOAL_FN mask_t<T> is_strongly_coupled(const pair_products<T>& p) {
    return add_square(p.xy, R(0)) > p.xx * p.yy * R(limits<P>::epsilon);
  }

  /// Completes the basis of a matrix of lower rank, by a change far below its rounding errors.
  template <class Tournament>
  SHOAL_FN mask_t<T> repair(Tournament& t, int sweep, mask_t<T> wanted) const {
    mask_t<T> repaired(false);
    t.for_each([&](auto& x, int j) SHOAL_INLINE_LAMBDA {
      const mask_t<T> stays =
          squared_length<R>(t, x, 0, x.top()) > R(vanished * vanished) || j >= cols || !wanted;
      if (all_of(stays)) return;
      repaired = !stays || repaired;
      SHOAL_UNROLL
      for (int s = 0; s < x.top(); ++s) {
        x[s] = select(stays, x[s], T(t.row(s) < rows ? filling(t.row(s), j, sweep) : 0));
      }
    });
    return repaired;
  }

 private:
  /// First an axis, which suits a diagonal matrix. If that vanishes too, scattered values.
  SHOAL_FN P filling(int i, int j, int sweep) const {
    if (sweep == 0) return i == j ? substitute : P(0);
    unsigned bits = (unsigned(i) * 0x9e3779b1U) ^ ((unsigned(j) * 64U + sweep) * 0x85ebca77U);
    bits = (bits ^ (bits >> 15U)) * 0xc2b2ae3dU;
    bits = (bits ^ (bits >> 13U)) * 0x27d4eb2fU;
    return static_cast<P>(static_cast<int>(bits)) * (P(0x1p-31) * substitute) * rsqrt(P(rows));
  }
};

/// For m >= n.
template <class Group, class A, class U, class S, class VH, class Space>
SHOAL_FN auto run_svd(const Group& g, const A& a, const U& u, const S& s, const VH& vh,
                      Space space) {
  using T = typename A::value_type;
  using R = real_t<T>;
  const auto n = a.cols();
  auto t = make_tournament<T>(g, a.rows(), n, space);
  const auto scale = start_jacobi(t, a);
  const singular_form<T> form{static_cast<int>(index_t(a.rows())), static_cast<int>(index_t(n))};
  const auto converged = run_jacobi<T>(t, form, a.rows(), n);

  // The keys are negated, to come in descending order.
  const auto result = finish_jacobi<R>(t, scale, converged, n, [&](auto& x) SHOAL_INLINE_LAMBDA {
    const R square = squared_length<R>(t, x, 0, x.top());
    const R value = sqrt(square / squared_length<R>(t, x, x.top(), x.all()));
    return select(value > R(singular_form<T>::zero), -value, R(0));
  });
  const R spoiled = select(result.failed(), not_a_number<R>(), R(0));
  t.for_each([&](auto& x, int j) SHOAL_INLINE_LAMBDA {
    const R left = rsqrt(squared_length<R>(t, x, 0, x.top())) + spoiled;
    const R right = rsqrt(squared_length<R>(t, x, x.top(), x.all())) + spoiled;
    const auto place = t.place(x, j);
    if (j >= n || !t.stores()) return;
    store_column(t, x, 0, x.top(), left, u, place, [](T entry) { return entry; });
    store_column(t, x, x.top(), x.all(), right, transposed(vh), place,
                 [](T entry) { return conj(entry); });
    if (t.row(0) == 0) write_entry(s, place, 0, spoiled - scale.restored(x.key()));
  });
  return result;
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t svd_workspace(index_t m, index_t n) {
  using namespace detail;
  return round_robin_bytes(Group::size, sizeof(T), greater(m, n), lesser(m, n));
}

template <detail::group Group, class A, class U, class S, class VH, class Space = in_registers>
SHOAL_FN status svd(const Group& g, A a, U u, S s, VH vh, Space space = {}) {
  using namespace detail;
  using T = typename A::value_type;
  require_one_type<A, U, VH>();
  const auto p = smaller(a.rows(), a.cols());
  if (!has_shape(u, a.rows(), p) || !is_real_list<T>(s, p) || !has_shape(vh, p, a.cols()) ||
      !holds(space, svd_workspace<T, Group>(a.rows(), a.cols()))) {
    return status::invalid_argument;
  }
  // A wide matrix is taken as its transpose, vh^T diag(s) u^T.
  const auto longer = bigger(a.rows(), a.cols());
  const bool wide = a.rows() < a.cols();
  g.sync();
  const auto result = run_svd(g, either(wide, transposed(a), a, longer, p),
                              either(wide, transposed(vh), u, longer, p), s,
                              either(wide, transposed(u), vh, p, p), space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
