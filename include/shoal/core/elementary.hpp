// Logarithms, the exponential, and powers of two made from their bits, for float and double.
#pragma once

#include "shoal/core/scalar.hpp"

namespace shoal::detail {

#if defined(__CUDA_ARCH__)
SHOAL_FN float log(float x) { return ::logf(x); }
SHOAL_FN double log(double x) { return ::log(x); }
SHOAL_FN float log1p(float x) { return ::log1pf(x); }
SHOAL_FN double log1p(double x) { return ::log1p(x); }
SHOAL_FN float exp(float x) { return ::expf(x); }
SHOAL_FN double exp(double x) { return ::exp(x); }
SHOAL_FN int high_word(float x) { return __float_as_int(x); }
SHOAL_FN int high_word(double x) { return __double2hiint(x); }
SHOAL_FN void set_bits(float& x, int high) { x = __int_as_float(high); }
SHOAL_FN void set_bits(double& x, int high) { x = __hiloint2double(high, 0); }
#else
SHOAL_FN float log(float x) { return __builtin_logf(x); }
SHOAL_FN double log(double x) { return __builtin_log(x); }
SHOAL_FN float log1p(float x) { return __builtin_log1pf(x); }
SHOAL_FN double log1p(double x) { return __builtin_log1p(x); }
SHOAL_FN float exp(float x) { return __builtin_expf(x); }
SHOAL_FN double exp(double x) { return __builtin_exp(x); }
SHOAL_FN int high_word(float x) { return __builtin_bit_cast(int, x); }
SHOAL_FN int high_word(double x) {
  return static_cast<int>(__builtin_bit_cast(long long, x) >> 32);
}
SHOAL_FN void set_bits(float& x, int high) { x = __builtin_bit_cast(float, high); }
SHOAL_FN void set_bits(double& x, int high) {
  x = __builtin_bit_cast(double, static_cast<long long>(high) << 32);
}
#endif

/// Where the exponent starts in the high word.
template <class R>
inline constexpr int exponent_shift = same<R, float> ? 23 : 20;

/// The binary exponent of x, held within +-max_exponent: the least for 0, the greatest for NaN.
template <class R>
SHOAL_FN int bounded_exponent(R x) {
  constexpr int bound = limits<R>::max_exponent;
  const int biased = (high_word(x) & 0x7fffffff) >> exponent_shift<R>;
  return lesser(greater(biased - (bound + 1), -bound), bound);
}

/// 2^e for e up to max_exponent. Anything below -max_exponent is raised to that.
template <class R>
SHOAL_FN R power_of_two(int e) {
  R power(0);
  set_bits(power, greater(e + limits<R>::max_exponent + 1, 1) << exponent_shift<R>);
  return power;
}

}  // namespace shoal::detail
