// Arithmetic that reads the same for real, complex and SIMD scalars.
//
// A comparison of scalars gives a `mask_t`: bool, or one truth value for each problem of a pack.
// Algorithms therefore choose with `select` and never branch on data. A pack supplies its own
// `scalar_traits`, and its own `select`, `any_of`, `sqrt` and so on, found by argument lookup.
#pragma once

#include "shoal/core/complex.hpp"
#include "shoal/core/config.hpp"

namespace shoal::detail {

template <class T>
struct scalar_traits {
  using real = T;
  using precision = T;  ///< float or double
  using mask = bool;
  using ordinal = int;  ///< A row number or exponent, of which each problem has its own.
};
template <class R>
struct scalar_traits<complex<R>> : scalar_traits<R> {};

template <class T>
using real_t = typename scalar_traits<T>::real;
template <class T>
using precision_t = typename scalar_traits<T>::precision;
template <class T>
using mask_t = typename scalar_traits<T>::mask;
template <class T>
using ordinal_t = typename scalar_traits<T>::ordinal;
template <class T>
inline constexpr bool is_complex = !same<T, real_t<T>>;
template <class T>
inline constexpr bool is_pack = !same<mask_t<T>, bool>;

/// The double-precision counterpart of a real or complex type.
template <class T>
using widened_t = choose_t<is_complex<T>, complex<double>, double>;

template <class Precision>
struct limits;
template <>
struct limits<float> {
  static constexpr float epsilon = 0x1p-23F;
  static constexpr float tiny = 0x1p-120F;  ///< A smaller sum of squares has lost digits.
  static constexpr float small = 0x1p-40F;  ///< Three such factors multiply without underflow.
  static constexpr int max_exponent = 126;  ///< 2^e and 2^-e are both normal up to here.
};
template <>
struct limits<double> {
  static constexpr double epsilon = 0x1p-52;
  static constexpr double tiny = 0x1p-1008;
  static constexpr double small = 0x1p-336;
  static constexpr int max_exponent = 1022;
};
template <class T>
using limits_of = limits<precision_t<T>>;

#if defined(__CUDA_ARCH__)
SHOAL_FN float sqrt(float x) { return ::sqrtf(x); }
SHOAL_FN double sqrt(double x) { return ::sqrt(x); }
SHOAL_FN float rsqrt(float x) { return ::rsqrtf(x); }
SHOAL_FN double rsqrt(double x) { return ::rsqrt(x); }
SHOAL_FN float abs(float x) { return ::fabsf(x); }
SHOAL_FN double abs(double x) { return ::fabs(x); }
SHOAL_FN float ldexp(float x, int e) { return ::ldexpf(x, e); }
SHOAL_FN double ldexp(double x, int e) { return ::ldexp(x, e); }
SHOAL_FN int ilogb(float x) { return ::ilogbf(x); }
SHOAL_FN int ilogb(double x) { return ::ilogb(x); }
SHOAL_FN float float_nan() { return __int_as_float(0x7fc00000); }
SHOAL_FN float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
SHOAL_FN double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
// A sum that is never fused with a product, so a + b and b + a agree to the bit in two lanes.
SHOAL_FN float unfused_add(float a, float b) { return __fadd_rn(a, b); }
SHOAL_FN double unfused_add(double a, double b) { return __dadd_rn(a, b); }
#else
SHOAL_FN float sqrt(float x) { return __builtin_sqrtf(x); }
SHOAL_FN double sqrt(double x) { return __builtin_sqrt(x); }
SHOAL_FN float rsqrt(float x) { return 1 / __builtin_sqrtf(x); }
SHOAL_FN double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
SHOAL_FN float abs(float x) { return __builtin_fabsf(x); }
SHOAL_FN double abs(double x) { return __builtin_fabs(x); }
SHOAL_FN float ldexp(float x, int e) { return __builtin_ldexpf(x, e); }
SHOAL_FN double ldexp(double x, int e) { return __builtin_ldexp(x, e); }
SHOAL_FN int ilogb(float x) { return __builtin_ilogbf(x); }
SHOAL_FN int ilogb(double x) { return __builtin_ilogb(x); }
SHOAL_FN float float_nan() { return __builtin_nanf(""); }
#endif

/// a * b + c for reals. On the host it is fused only where the instruction set has that.
template <class R>
SHOAL_FN R fused(R a, R b, R c) {
  return a * b + c;
}

template <class T>
SHOAL_FN T unfused_add(T a, T b) {
  return a + b;
}
template <class R>
SHOAL_FN complex<R> unfused_add(complex<R> a, complex<R> b) {
  return {unfused_add(a.re, b.re), unfused_add(a.im, b.im)};
}

template <class T>
SHOAL_FN T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}
template <class R>
SHOAL_FN complex<R> select(bool condition, complex<R> yes, complex<R> no) {
  return {condition ? yes.re : no.re, condition ? yes.im : no.im};
}

SHOAL_FN bool any_of(bool mask) { return mask; }
SHOAL_FN bool all_of(bool mask) { return mask; }

template <class T>
SHOAL_FN T not_a_number() {
  const real_t<T> nan(static_cast<precision_t<T>>(float_nan()));
  if constexpr (is_complex<T>) {
    return T(nan, nan);
  } else {
    return nan;
  }
}

template <class T>
SHOAL_FN real_t<T> real(T x) {
  if constexpr (is_complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
SHOAL_FN T conj(T x) {
  if constexpr (is_complex<T>) {
    return T(x.re, -x.im);
  } else {
    return x;
  }
}

/// a * b + c * d + sum for reals. The host adds to `sum` only once: GCC 12.2 at -O3 miscompiles a
/// loop that adds both parts of a complex number to one sum in turn.
template <class R>
SHOAL_FN R add_products(R a, R b, R c, R d, R sum) {
  return on_device ? fused(a, b, fused(c, d, sum)) : (a * b + c * d) + sum;
}

/// a * b + c, where a may be real and the others complex.
template <class A, class T>
SHOAL_FN T multiply_add(A a, T b, T c) {
  if constexpr (is_complex<A>) {
    return T(add_products(a.re, b.re, -a.im, b.im, c.re),
             add_products(a.re, b.im, a.im, b.re, c.im));
  } else if constexpr (is_complex<T>) {
    return T(fused(a, b.re, c.re), fused(a, b.im, c.im));
  } else {
    return fused(a, b, c);
  }
}

/// |x|^2 + sum
template <class T>
SHOAL_FN real_t<T> add_square(T x, real_t<T> sum) {
  if constexpr (is_complex<T>) {
    return add_products(x.re, x.re, x.im, x.im, sum);
  } else {
    return fused(x, x, sum);
  }
}

/// |re| + |im|: at least the modulus, and equal to it on the real axis.
template <class T>
SHOAL_FN real_t<T> abs1(T x) {
  if constexpr (is_complex<T>) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}

template <class R>
SHOAL_FN R larger(R a, R b) {
  return select(a < b, b, a);
}

/// max(|re|, |im|), which cannot overflow.
template <class T>
SHOAL_FN real_t<T> largest_part(T x) {
  if constexpr (is_complex<T>) {
    return larger(abs(x.re), abs(x.im));
  } else {
    return abs(x);
  }
}

/// sqrt(a^2 + b^2) with no overflow or underflow on the way.
template <class R>
SHOAL_FN R hypotenuse(R a, R b) {
  const R big = larger(abs(a), abs(b));
  const R ratio = select(abs(a) < abs(b), a, b) / select(big > R(0), big, R(1));
  return big * sqrt(ratio * ratio + R(1));
}

template <class T>
SHOAL_FN real_t<T> modulus(T x) {
  if constexpr (is_complex<T>) {
    return hypotenuse(x.re, x.im);
  } else {
    return abs(x);
  }
}

/// a / b. The complex form never squares b, so it keeps the range of the real one.
template <class T, class Divisor>
SHOAL_FN T divide(T a, Divisor b) {
  if constexpr (is_complex<Divisor>) {
    const real_t<T> size = largest_part(b);
    const Divisor direction = divide(b, size);
    return divide(a * divide(conj(direction), add_square(direction, real_t<T>(0))), size);
  } else if constexpr (is_complex<T>) {
    return T(a.re / b, a.im / b);
  } else {
    return a / b;
  }
}

/// Notices Inf and NaN among many values, at one multiply-add each: 0 * x is NaN for both.
template <class T>
class finite_probe {
 public:
  SHOAL_FN void add(T x) {
    // Adding -0 changes nothing, so slots known to hold zero cost no instruction.
    const real_t<T> zero(-precision_t<T>(0));
    if constexpr (is_complex<T>) {
      sum_ = add_products(x.re, zero, x.im, zero, sum_);
    } else {
      sum_ = fused(x, zero, sum_);
    }
  }
  SHOAL_FN mask_t<T> tripped() const { return !(sum_ == real_t<T>(0)); }

 private:
  real_t<T> sum_{0};
};

template <class T>
SHOAL_FN mask_t<T> is_finite(T x) {
  finite_probe<T> probe;
  probe.add(x);
  return !probe.tripped();
}

/// The e for which x / 2^e is near 1, held where 2^-e is a normal number. 0 for x = 0 and NaN.
template <class R>
SHOAL_FN int exponent_of(R x) {
  constexpr int bound = limits<R>::max_exponent;
  return x > R(0) ? lesser(greater(ilogb(x), -bound), bound) : 0;
}

/// x * 2^e
template <class T>
SHOAL_FN T times_pow2(T x, int e) {
  if constexpr (is_complex<T>) {
    return T(ldexp(x.re, e), ldexp(x.im, e));
  } else {
    return ldexp(x, e);
  }
}

}  // namespace shoal::detail
