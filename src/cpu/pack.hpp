// A SIMD pack as a scalar: each lane belongs to another problem. The build compiles its users once
// for each instruction set, and SHOAL_ISA gives each copy a namespace of its own.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "shoal/core/scalar.hpp"

namespace shoal::detail::host::SHOAL_ISA {

template <class R>
struct pack_mask {
  using bits_type = xsimd::batch_bool<R>;
  bits_type bits;

  pack_mask(bits_type b) : bits(b) {}
  explicit pack_mask(bool all) : bits(xsimd::batch<R>(R(all)) != xsimd::batch<R>(R(0))) {}

  friend pack_mask operator&&(pack_mask a, pack_mask b) { return a.bits & b.bits; }
  friend pack_mask operator||(pack_mask a, pack_mask b) { return a.bits | b.bits; }
  friend pack_mask operator!(pack_mask a) { return ~a.bits; }
  friend pack_mask operator&&(pack_mask a, bool b) { return b ? a : pack_mask(false); }
  friend pack_mask operator&&(bool a, pack_mask b) { return b && a; }
  friend pack_mask operator||(pack_mask a, bool b) { return b ? pack_mask(true) : a; }
  friend void operator&=(pack_mask& a, pack_mask b) { a = a && b; }
  friend void operator|=(pack_mask& a, pack_mask b) { a = a || b; }
  friend bool any_of(pack_mask a) { return xsimd::any(a.bits); }
  friend bool all_of(pack_mask a) { return !any_of(!a); }
};

template <class R>
struct pack {
  using lanes_type = xsimd::batch<R>;
  static constexpr int width = lanes_type::size;
  lanes_type lanes;

  pack() = default;
  pack(lanes_type values) : lanes(values) {}
  explicit pack(R value) : lanes(value) {}

  R operator[](int lane) const {
    R all[width];
    lanes.store_unaligned(all);
    return all[lane];
  }

  friend pack operator-(pack a) { return -a.lanes; }
  friend pack operator+(pack a, pack b) { return a.lanes + b.lanes; }
  friend pack operator-(pack a, pack b) { return a.lanes - b.lanes; }
  friend pack operator*(pack a, pack b) { return a.lanes * b.lanes; }
  friend pack operator/(pack a, pack b) { return a.lanes / b.lanes; }
  friend void operator+=(pack& a, pack b) { a = a + b; }
  friend void operator*=(pack& a, pack b) { a = a * b; }
  friend pack_mask<R> operator<(pack a, pack b) { return a.lanes < b.lanes; }
  friend pack_mask<R> operator>(pack a, pack b) { return a.lanes > b.lanes; }
  friend pack_mask<R> operator==(pack a, pack b) { return a.lanes == b.lanes; }
  friend pack_mask<R> operator!=(pack a, pack b) { return !(a == b); }

  friend pack select(pack_mask<R> m, pack yes, pack no) {
    return xsimd::select(m.bits, yes.lanes, no.lanes);
  }
  friend pack lesser(pack a, pack b) { return select(b < a, b, a); }
  friend pack abs(pack a) { return xsimd::abs(a.lanes); }
  friend pack magnitude_key(pack a) {
    return select(a == a, abs(a), pack(std::numeric_limits<R>::infinity()));
  }
  friend pack sqrt(pack a) { return xsimd::sqrt(a.lanes); }
  // xsimd's own rsqrt is only an estimate.
  friend pack rsqrt(pack a) { return pack(R(1)) / sqrt(a); }
};

// A pack's exponents are whole numbers in a pack of reals. Added to 2^digits, such a number is the
// low bits of the sum.
template <class R>
struct exponent_field {
  using word = choose_t<same<R, float>, std::uint32_t, std::uint64_t>;
  using words = xsimd::batch<word>;
  static constexpr int digits = std::numeric_limits<R>::digits - 1;
  static constexpr R base = word{1} << digits;
  static constexpr R bound = limits<R>::max_exponent;
};

template <class R>
pack<R> bounded_exponent(pack<R> x) {
  using field = exponent_field<R>;
  const auto biased = __builtin_bit_cast(typename field::words, abs(x)) >> field::digits;
  const pack<R> sum = __builtin_bit_cast(pack<R>, biased).lanes | pack<R>(field::base).lanes;
  const pack<R> exponent = sum - pack<R>(field::base + field::bound + 1);
  return lesser(larger(exponent, pack<R>(-field::bound)), pack<R>(field::bound));
}

template <class Result, class R>
Result power_of_two(pack<R> e) {
  using field = exponent_field<R>;
  const pack<R> sum = larger(e, pack<R>(-field::bound)) + pack<R>(field::base + field::bound + 1);
  return __builtin_bit_cast(Result, __builtin_bit_cast(typename field::words, sum)
                                        << field::digits);
}

}  // namespace shoal::detail::host::SHOAL_ISA

template <class R>
struct shoal::detail::scalar_traits<shoal::detail::host::SHOAL_ISA::pack<R>> {
  using real = host::SHOAL_ISA::pack<R>;
  using precision = R;
  using ordinal = real;
  using mask = host::SHOAL_ISA::pack_mask<R>;
};

/// x - x is NaN for Inf and NaN, and otherwise has no bit set. Two chains of ors, taken in turn,
/// keep up with the loads, as one of multiply-adds would not.
template <class R>
class shoal::detail::finite_probe<shoal::detail::host::SHOAL_ISA::pack<R>> {
  using T = host::SHOAL_ISA::pack<R>;

 public:
  void add(T x) { next_ = std::exchange(last_, next_.lanes | (x - x).lanes); }
  mask_t<T> tripped() const { return !(T(next_.lanes | last_.lanes) == T(0)); }

 private:
  T next_{0}, last_{0};
};
