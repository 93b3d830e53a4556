// A SIMD pack as a scalar: each lane belongs to another problem. The build compiles its users once
// for each instruction set, and SHOAL_ISA gives each copy a namespace of its own.
#pragma once

#include <limits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "shoal/kernels/arguments.hpp"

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
  friend bool any_of(pack_mask a) { return xsimd::any(a.bits); }
};

template <class R>
struct pack {
  using lanes_type = xsimd::batch<R>;
  static constexpr int width = lanes_type::size;
  lanes_type lanes;

  pack() = default;
  pack(lanes_type values) : lanes(values) {}
  explicit pack(R value) : lanes(value) {}

  friend pack operator-(pack a) { return -a.lanes; }
  friend pack operator+(pack a, pack b) { return a.lanes + b.lanes; }
  friend pack operator-(pack a, pack b) { return a.lanes - b.lanes; }
  friend pack operator*(pack a, pack b) { return a.lanes * b.lanes; }
  friend pack operator/(pack a, pack b) { return a.lanes / b.lanes; }
  friend pack_mask<R> operator<(pack a, pack b) { return a.lanes < b.lanes; }
  friend pack_mask<R> operator>(pack a, pack b) { return a.lanes > b.lanes; }
  friend pack_mask<R> operator==(pack a, pack b) { return a.lanes == b.lanes; }

  friend pack select(pack_mask<R> m, pack yes, pack no) {
    return xsimd::select(m.bits, yes.lanes, no.lanes);
  }
  friend pack abs(pack a) { return xsimd::abs(a.lanes); }
  friend pack magnitude_key(pack a) {
    return select(a == a, abs(a), pack(std::numeric_limits<R>::infinity()));
  }
  friend pack sqrt(pack a) { return xsimd::sqrt(a.lanes); }
  // xsimd's own rsqrt is only an estimate.
  friend pack rsqrt(pack a) { return pack(R(1)) / sqrt(a); }
};

/// Consecutive problems seen as one matrix of packs. Lanes past `valid` repeat the last problem.
template <class View>
struct pack_view : View {
  using real_type = typename View::value_type;
  using value_type = pack<real_type>;

  index_t batch_stride;
  int valid;

  friend void read(const pack_view& v, index_t offset, value_type (&value)[1]) {
    const real_type* const first = v.data() + offset;
    value[0] = [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return typename value_type::lanes_type{first[lesser(Lane, v.valid - 1) * v.batch_stride]...};
    }
    (std::make_integer_sequence<int, value_type::width>());
  }

  friend void write(const pack_view& v, index_t offset, const value_type (&value)[1]) {
    real_type lanes[value_type::width];
    value[0].lanes.store_unaligned(lanes);
    for (int lane = 0; lane < v.valid; ++lane)
      v.data()[offset + lane * v.batch_stride] = lanes[lane];
  }

  template <class N>
  friend auto slice_rows(const pack_view& v, index_t first, N count) {
    const auto slice = detail::slice_rows(static_cast<const View&>(v), first, count);
    return pack_view<plain_t<decltype(slice)>>{slice, v.batch_stride, v.valid};
  }
};

/// Lifts an item's views to packs.
struct several_problems {
  int valid;

  template <class View>
  pack_view<View> operator()(View v, const operand& batch) const {
    return {v, batch.batch_stride, valid};
  }
};

}  // namespace shoal::detail::host::SHOAL_ISA

template <class R>
struct shoal::detail::scalar_traits<shoal::detail::host::SHOAL_ISA::pack<R>> {
  using real = host::SHOAL_ISA::pack<R>;
  using precision = R;
  using ordinal = real;
  using mask = host::SHOAL_ISA::pack_mask<R>;
};
