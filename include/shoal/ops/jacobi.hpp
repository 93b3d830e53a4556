// Jacobi's method on columns, as `eigh` and `svd` share it.
//
// From u = a and v = I, both are rotated alike, so u = a v throughout. A Form names a Hermitian
// matrix that the rotations make diagonal, v^H u or u^H u, and has
//   products(t, x, y)    that matrix's entries for two columns
//   is_coupled(p, tol2), is_strongly_coupled(p)
//   repair(t, sweep, wanted)   changes the columns before a sweep, and returns whether it did
#pragma once

#include "shoal/core/computed_view.hpp"
#include "shoal/core/elementary.hpp"
#include "shoal/core/status.hpp"
#include "shoal/ops/ring_tournament.hpp"
#include "shoal/ops/round_robin_tournament.hpp"

namespace shoal::detail {

template <class T, class Group, class M, class N, class Space>
SHOAL_FN auto make_tournament(const Group& g, M m, N n, Space space) {
  const int rows = static_cast<int>(index_t(m));
  const int cols = static_cast<int>(index_t(n));
  if constexpr (same<Space, workspace>) {
    return round_robin_tournament<T, Group>(g, rows, cols, space);
  } else {
    return ring_tournament<T, Group, capacity_of<stored_t<Space, M>>,
                           capacity_of<stored_t<Space, N>>>(g, rows, cols, space);
  }
}

template <class T>
struct pair_products {
  real_t<T> xx{0}, yy{0};
  T xy = T(0);

  template <class Tournament>
  SHOAL_FN pair_products summed(const Tournament& t) const {
    return {t.sum(xx), t.sum(yy), t.sum(xy)};
  }
};

/// The squared length of slots [first, last) of a column.
template <class R, class Tournament, class Column>
SHOAL_FN R squared_length(const Tournament& t, Column& x, int first, int last) {
  R sum(0);
  SHOAL_UNROLL
  for (int s = first; s < last; ++s) sum = add_square(x[s], sum);
  return t.sum(sum);
}

/// How a matrix was scaled: its largest entry is near 2^level, and was near 2^exponent.
template <class R>
struct jacobi_scale {
  int level;
  ordinal_t<R> exponent;
  mask_t<R> not_finite;

  SHOAL_FN R restored(R x) const {
    return x * R(power_of_two<precision_t<R>>(-level)) * power_of_two<R>(exponent);
  }
};

/// Sets u to a, scaled so that its norm is at most 2^30, and v to the identity. Fourth powers then
/// stay within the range of a float, from that size down to eps. A matrix with Inf or NaN becomes
/// 0.
template <class Tournament, class A>
SHOAL_FN auto start_jacobi(Tournament& t, const A& a) {
  using T = typename A::value_type;
  using R = real_t<T>;
  finite_probe<T> probe;
  R largest(0);
  t.for_each([&](auto& x, int j) SHOAL_INLINE_LAMBDA {
    SHOAL_UNROLL
    for (int s = 0; s < x.top(); ++s) {
      x[s] = j < a.cols() && t.row(s) < a.rows() ? read_entry(a, t.row(s), j) : T(0);
      probe.add(x[s]);
      largest = larger(largest, largest_part(x[s]));
    }
    SHOAL_UNROLL
    for (int s = x.top(); s < x.all(); ++s)
      x[s] = T(j < a.cols() && t.row(s - x.top()) == j ? 1 : 0);
  });

  const int entries_exponent = bounded_exponent(static_cast<float>(a.rows() * a.cols() + 1));
  const jacobi_scale<R> scale{28 - (entries_exponent + 2) / 2,
                              bounded_exponent(t.group.max(largest)), t.group.any(probe.tripped())};
  const R down = power_of_two<R>(-scale.exponent);
  const R up(power_of_two<precision_t<R>>(scale.level));
  t.for_each([&](auto& x, int /*j*/) SHOAL_INLINE_LAMBDA {
    SHOAL_UNROLL
    for (int s = 0; s < x.top(); ++s) x[s] = select(scale.not_finite, T(0), x[s] * down * up);
  });
  return scale;
}

/// Sweeps until the Form's matrix is diagonal, and returns whether it became so. A problem that is
/// done stays as it is while others in its warp or pack go on.
template <class T, class Tournament, class Form>
SHOAL_FN mask_t<T> run_jacobi(Tournament& t, const Form& form, index_t rows, index_t cols) {
  using R = real_t<T>;
  using P = precision_t<T>;
  constexpr P eps = limits<P>::epsilon;
  constexpr int strict_sweeps = 16;
  // Graded singular values take far more sweeps than random ones: over 50 at n = 256.
  const int most_sweeps = max_jacobi_sweeps + static_cast<int>(cols);
  mask_t<T> going(true);
  mask_t<T> turned_far(true);
  SHOAL_ROLLED
  for (int sweep = 0; sweep <= most_sweeps; ++sweep) {
    const mask_t<T> repaired = form.repair(t, sweep, going);
    going = t.group.any(turned_far || repaired);
    if (!t.group.vote(going) || sweep == most_sweeps) break;

    // Rounding in the products can keep a strict test from ever being met.
    const R tolerance2(eps * eps * (sweep < strict_sweeps ? P(2) : static_cast<P>(rows + 2)));
    turned_far = mask_t<T>(false);
    t.sweep([&](auto& x, auto& y, bool wanted) SHOAL_INLINE_LAMBDA {
      const pair_products<T> p = form.products(t, x, y);
      const mask_t<T> active = wanted && going && form.is_coupled(p, tolerance2);
      if constexpr (!on_device || decltype(t.group)::size == 1) {
        if (!any_of(active)) return rotation<T>{R(1), T(0)};
      }
      const rotation<T> turn = make_rotation_in_range(p.xx, p.yy, p.xy);
      // A sweep of angles and couplings under sqrt(eps) leaves their products, and is the last.
      turned_far =
          turned_far ||
          (active && (add_square(turn.sine, R(0)) > R(eps) || form.is_strongly_coupled(p)));
      return rotation<T>{select(active, turn.cosine, R(1)), select(active, turn.sine, T(0))};
    });
  }
  return !going;
}

/// Gives each column the key `key_of(column)`, a scaled eigenvalue or singular value.
template <class R, class Tournament, class Key>
SHOAL_FN verdict<mask_t<R>> finish_jacobi(Tournament& t, const jacobi_scale<R>& scale,
                                          mask_t<R> converged, index_t n, Key key_of) {
  mask_t<R> overflowed(false);
  t.for_each([&](auto& x, int j) SHOAL_INLINE_LAMBDA {
    const R key = key_of(x);
    x.key() = key;
    overflowed = overflowed || (j < n && !is_finite(scale.restored(key)));
  });
  return {t.group.any(overflowed) || scale.not_finite, !converged, status::not_converged};
}

/// Writes `factor` times the slots of x from `first` on to column j of a view. Adding zero removes
/// the sign of a zero, which depends on how long the neighbouring problems took.
template <class Tournament, class Column, class R, class View, class Finish>
SHOAL_FN void store_column(const Tournament& t, Column& x, int first, int last, R factor,
                           const View& to, ordinal_t<R> j, Finish finish) {
  using T = typename View::value_type;
  SHOAL_UNROLL
  for (int s = first; s < last; ++s) {
    const int i = t.row(s - first);
    if (i < to.rows()) write_entry(to, i, j, multiply_add(factor, finish(x[s]), T(0)));
  }
}

}  // namespace shoal::detail
