// Compiler glue and the few type traits that the in-kernel headers need. Nothing in core/, ops/ or
// kernels/ includes the standard library or CCCL, which would multiply the time of an NVRTC
// compile.
#pragma once

#if defined(__CUDACC_RTC__)
#define SHOAL_FN __device__ __forceinline__
#elif defined(__CUDACC__)
#define SHOAL_FN __host__ __device__ __forceinline__
#else
#define SHOAL_FN inline
#endif

// SHOAL_UNROLL unrolls a loop over register slots whole, and one with run-time bounds in part. A
// kernel that works in a workspace may define SHOAL_STAYS_ROLLED, to compile in half the time.
#if defined(__CUDA_ARCH__)
#define SHOAL_ROLLED _Pragma("unroll 1")
// For a long loop whose rounds each wait on a chain of arithmetic.
#define SHOAL_INTERLEAVED _Pragma("unroll 4")
#if defined(SHOAL_STAYS_ROLLED)
#define SHOAL_UNROLL SHOAL_ROLLED
#else
#define SHOAL_UNROLL _Pragma("unroll")
#endif
#define SHOAL_INLINE_LAMBDA __attribute__((always_inline))
#else
#define SHOAL_UNROLL
#define SHOAL_ROLLED
#define SHOAL_INTERLEAVED
#define SHOAL_INLINE_LAMBDA
#endif

namespace shoal {

/// Sizes, strides, offsets and counts.
using index_t = long long;

namespace detail {

#if defined(__CUDA_ARCH__)
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <bool Condition, class Then, class Else>
struct choose {
  using type = Then;
};
template <class Then, class Else>
struct choose<false, Then, Else> {
  using type = Else;
};
template <bool Condition, class Then, class Else>
using choose_t = typename choose<Condition, Then, Else>::type;

template <class T>
struct plain {
  using type = T;
};
template <class T>
struct plain<const T> : plain<T> {};
template <class T>
using plain_t = typename plain<T>::type;

template <class T>
SHOAL_FN constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SHOAL_FN constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

SHOAL_FN constexpr index_t ceil_div(index_t a, index_t b) { return (a + b - 1) / b; }

SHOAL_FN constexpr index_t round_up(index_t a, index_t b) { return ceil_div(a, b) * b; }

/// The largest power of two that is at most n.
SHOAL_FN constexpr int floor_pow2(int n) {
  int power = 1;
  while (2 * power <= n) power *= 2;
  return power;
}

}  // namespace detail
}  // namespace shoal
