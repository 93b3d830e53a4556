// The plane rotations of Jacobi's methods.
#pragma once

#include "shoal/core/divisor.hpp"

namespace shoal::detail {

inline constexpr int max_jacobi_sweeps = 60;

/// (x, y) := (cosine x - conj(sine) y, sine x + cosine y)
template <class T>
struct rotation {
  real_t<T> cosine;
  T sine;

  SHOAL_FN T first(T x, T y) const { return multiply_add(-conj(sine), y, x * cosine); }
  SHOAL_FN T second(T x, T y) const { return multiply_add(sine, x, y * cosine); }
};

/// A squared length under which a vector is noise, in a matrix of the given squared norm.
template <class R>
SHOAL_FN R negligible_square(R norm2, R rcond) {
  const R noise = rcond * R(limits_of<R>::epsilon);
  return larger(norm2 * noise * noise, R(limits_of<R>::tiny));
}

/// Whether two vectors of n entries are not yet orthogonal, given |x|^2, |y|^2 and x^H y.
template <class T, class R = real_t<T>>
SHOAL_FN mask_t<T> needs_rotation(R xx, R yy, T xy, R negligible, index_t n) {
  const R tolerance = R(limits_of<T>::epsilon) * sqrt(R(static_cast<precision_t<T>>(n)));
  return xx > negligible && yy > negligible && modulus(xy) > tolerance * sqrt(xx) * sqrt(yy);
}

/// The smaller rotation that makes x and y orthogonal, given |x|^2, |y|^2 and x^H y != 0.
template <class T, class R = real_t<T>>
SHOAL_FN rotation<T> make_rotation(R xx, R yy, T xy) {
  const R coupling = R(2) * modulus(xy);
  const R gap = yy - xx;
  const R denominator = abs(gap) + hypotenuse(gap, coupling);
  const T tangent = divide(xy * R(2), select(gap < R(0), -denominator, denominator));
  const R cosine = R(1) / sqrt(add_square(tangent, R(1)));
  return {cosine, tangent * cosine};
}

/// `make_rotation` with no division, where the caller knows that |xy|^2 and (yy - xx)^2 are in
/// range.
template <class T, class R = real_t<T>>
SHOAL_FN rotation<T> make_rotation_in_range(R xx, R yy, T xy) {
  const R gap = yy - xx;
  const T coupling = xy * select(gap < R(0), R(-2), R(2));
  const R spread = add_square(coupling, gap * gap);
  const R adjacent = fused(spread, rsqrt_in_range(spread), abs(gap));
  const R inverse = rsqrt_in_range(add_square(coupling, adjacent * adjacent));
  const R cosine = adjacent * inverse;
  const T sine = coupling * inverse;
  // The angle may be a little off, but an error in the length would build up.
  const R excess = add_square(sine, fused(cosine, cosine, R(-1))) * R(-0.5);
  return {fused(cosine, excess, cosine), multiply_add(excess, sine, sine)};
}

}  // namespace shoal::detail
