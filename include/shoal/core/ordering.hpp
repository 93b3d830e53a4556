// What the search for a pivot needs of a scalar.
#pragma once

#include "shoal/core/scalar.hpp"

namespace shoal::detail {

/// An integer that orders magnitudes as LAPACK's pivoting does, by |re| + |im|, with NaN last.
/// Unlike floats, these are totally ordered, so all lanes agree on a largest one.
template <class T>
SHOAL_FN auto magnitude_key(T x) {
  const real_t<T> size = is_complex<T> ? abs1(x) : real(x);
  using Key = choose_t<sizeof(size) == sizeof(int), int, long long>;
  Key bits = 0;
#if defined(__CUDA_ARCH__)
  if constexpr (same<Key, int>) {
    bits = __float_as_int(size);
  } else {
    bits = __double_as_longlong(size);
  }
#else
  __builtin_memcpy(&bits, &size, sizeof(size));
#endif
  return bits & static_cast<Key>(~0ULL >> (65 - 8 * sizeof(Key)));
}

/// `select` that the compiler cannot see through. It turns a chain of plain ones on `slot == s`
/// into an index, which moves the array from registers to local memory.
template <class T>
SHOAL_FN T opaque_select(bool condition, T yes, T no) {
#if defined(__CUDA_ARCH__)
  int hidden = condition ? 1 : 0;
  asm("" : "+r"(hidden));
  condition = hidden != 0;
#endif
  return select(condition, yes, no);
}

}  // namespace shoal::detail
