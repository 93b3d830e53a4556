// The eigenvalues and eigenvectors of a Hermitian matrix, a = v diag(w) v^H (LAPACK: heevd, by
// Jacobi's method).
//
// Reads the lower triangle of a; finite imaginary parts on its diagonal count as zero. Writes the
// real w in ascending order, and v, which may be a, with orthonormal columns.
#pragma once

#include "shoal/ops/jacobi.hpp"

namespace shoal {
namespace detail {

/// v^H u, which is v^H a v.
template <class T, class R = real_t<T>>
struct eigen_form {
  R negligible;  ///< A squared entry that is far below the rounding errors.

  template <class Tournament, class Column>
  static SHOAL_FN pair_products<T> products(const Tournament& t, Column& x, Column& y) {
    pair_products<T> p;
    // Rounding makes the two entries off the diagonal differ. Only their mean can be made zero.
    T other(0);
    SHOAL_UNROLL
    for (int s = 0; s < x.top(); ++s) {
      const T vx = x[x.top() + s];
      const T vy = y[x.top() + s];
      p.xx = real(multiply_add(conj(vx), x[s], T(p.xx)));
      p.yy = real(multiply_add(conj(vy), y[s], T(p.yy)));
      p.xy = multiply_add(conj(vx), y[s], p.xy);
      other = multiply_add(conj(x[s]), vy, other);
    }
    p.xy = (p.xy + other) * R(0.5);
    return p.summed(t);
  }

  SHOAL_FN mask_t<T> is_coupled(const pair_products<T>& p, R tolerance2) const {
    return add_square(p.xy, R(0)) > fused(abs(p.xx * p.yy), tolerance2, negligible);
  }
  static SHOAL_FN bool is_strongly_coupled(const pair_products<T>& /*p*/) { return false; }

  template <class Tournament>
  static SHOAL_FN mask_t<T> repair(Tournament& /*t*/, int /*sweep*/, mask_t<T> /*wanted*/) {
    return mask_t<T>(false);
  }
};

template <class Group, class A, class W, class V, class Space>
SHOAL_FN auto run_eigh(const Group& g, const A& a, const W& w, const V& v, Space space) {
  using T = typename A::value_type;
  using R = real_t<T>;
  const auto n = a.rows();
  auto t = make_tournament<T>(g, n, n, space);
  const auto scale = start_jacobi(t, unfolded<symmetry::hermitian>(a));
  const R noise(power_of_two<precision_t<T>>(scale.level - 4) * limits_of<T>::epsilon);
  const auto converged = run_jacobi<T>(t, eigen_form<T>{noise * noise}, n, n);

  const auto result = finish_jacobi<R>(t, scale, converged, n, [&](auto& x) SHOAL_INLINE_LAMBDA {
    return eigen_form<T>::products(t, x, x).xx / squared_length<R>(t, x, x.top(), x.all());
  });
  const R spoiled = select(result.failed(), not_a_number<R>(), R(0));
  t.for_each([&](auto& x, int j) SHOAL_INLINE_LAMBDA {
    const R factor = rsqrt(squared_length<R>(t, x, x.top(), x.all())) + spoiled;
    const auto place = t.place(x, j);
    if (j >= n || !t.stores()) return;
    store_column(t, x, x.top(), x.all(), factor, v, place, [](T entry) { return entry; });
    if (t.row(0) == 0) write_entry(w, place, 0, scale.restored(x.key()) + spoiled);
  });
  return result;
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t eigh_workspace(index_t n) {
  return detail::round_robin_bytes(Group::size, sizeof(T), n, n);
}

template <detail::group Group, class A, class W, class V, class Space = in_registers>
SHOAL_FN status eigh(const Group& g, A a, W w, V v, Space space = {}) {
  using namespace detail;
  using T = typename A::value_type;
  require_one_type<A, V>();
  const auto n = a.rows();
  if (!has_shape(a, n, n) || !is_real_list<T>(w, n) || !has_shape(v, n, n) ||
      !holds(space, eigh_workspace<T, Group>(n))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_eigh(g, a, w, v, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
