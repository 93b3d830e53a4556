// Many divisions by one number, for the price of one.
#pragma once

#include "shoal/core/scalar.hpp"

namespace shoal::detail {

/// Within an ulp or so of 1 / x, where that and x are normal. On the GPU it has no branch.
template <class T>
SHOAL_FN T rough_reciprocal(T x) {
#if defined(__CUDA_ARCH__)
  if constexpr (same<T, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else if constexpr (same<T, double>) {
    double first = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(first) : "d"(x));
    const double error = fused(-x, first, 1.0);
    return fused(fused(error, error, error), first, first);
  } else
#endif
    return divide(T(1), x);
}

/// The same within a few ulps, where the larger part of x and its reciprocal are normal.
template <class R>
SHOAL_FN complex<R> rough_reciprocal(complex<R> x) {
  const R scale = rough_reciprocal(largest_part(x));
  const complex<R> near_one = x * scale;
  return conj(near_one) * rough_reciprocal(add_square(near_one, R(0))) * scale;
}

/// 1 / sqrt(x) for a normal x, which saves the GPU a check.
template <class R>
SHOAL_FN R rsqrt_in_range(R x) {
#if defined(__CUDA_ARCH__)
  if constexpr (same<R, float>) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else
#endif
    return rsqrt(x);
}

/// Multiplies by the reciprocal and corrects the product once. A real quotient that is
/// representable then comes out exact, so that equal rows of a matrix cancel to zero.
template <class T>
class divisor {
  using R = real_t<T>;

 public:
  SHOAL_FN explicit divisor(T value)
      // Keeps the value and its reciprocal normal.
      : scale_(select(largest_part(value) < R(limits_of<T>::tiny), R(1 / limits_of<T>::small),
                      R(0.25F))),
        value_(value * scale_),
        inverse_(rough_reciprocal(value_)) {}

  SHOAL_FN T operator()(T dividend) const {
    const T scaled = dividend * scale_;
    const T quotient = scaled * inverse_;
    return multiply_add(multiply_add(-quotient, value_, scaled), inverse_, quotient);
  }

 private:
  R scale_;
  T value_;
  T inverse_;
};

}  // namespace shoal::detail
