// Moves numbers between packs and the memory of the problems in their lanes.
//
// Where a problem's entries are neighbours, 16 bytes of each lane move at once, and shuffles that
// stay within 16 bytes turn them into packs. That takes a third of the instructions of a gather.
#pragma once

#include <utility>

#include "cpu/pack.hpp"

namespace shoal::detail::host::SHOAL_ISA {

template <int Count>
using up_to = std::make_integer_sequence<int, Count>;

/// Calls `visit(i)` for i in [0, Count), with no loop.
template <int Count, class Visit>
void repeat(Visit visit) {
  [&]<int... I>(std::integer_sequence<int, I...>) { (visit(I), ...); }
  (up_to<Count>());
}

/// The compiler's own vectors. xsimd has no portable way to join or interleave parts of registers.
template <class R, int Count>
struct vectors {
  using type [[gnu::vector_size(Count * sizeof(R))]] = R;

  /// Entries I of a followed by b.
  template <int... I, class Vector>
  static type picked(Vector a, Vector b) {
#if __has_builtin(__builtin_shufflevector)
    return __builtin_shufflevector(a, b, I...);
#else  // Before GCC 12.
    constexpr int length = sizeof(Vector) / sizeof(R);
    return type{(I < length ? a : b)[I % length]...};
#endif
  }

  /// Fills 16 bytes from each of `from(0)`, `from(1)`, ..., which may point to narrower numbers.
  template <class From>
  static type joined(From from, int first = 0) {
    constexpr int parts = Count * sizeof(R) / 16;
    if constexpr (parts == 1) {
      typename vectors<std::remove_cvref_t<decltype(*from(0))>, Count>::type part;
      __builtin_memcpy(&part, from(first), sizeof(part));
      return __builtin_convertvector(part, type);
    } else {
      const auto low = vectors<R, Count / 2>::joined(from, first);
      const auto high = vectors<R, Count / 2>::joined(from, first + parts / 2);
      return [&]<int... I>(std::integer_sequence<int, I...>) { return picked<I...>(low, high); }
      (up_to<Count>());
    }
  }

  /// Interleaves the first or the second halves of each 16 bytes.
  template <int Half>
  static type zipped(type a, type b) {
    constexpr int run = 16 / sizeof(R);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return picked<(I % 2 * Count + I / run * run + (Half * run + I % run) / 2)...>(a, b);
    }
    (up_to<Count>());
  }
};

/// Where each lane's matrix starts. Lanes that name one address write the same values to it.
template <class Held, class R>
struct lane_addresses {
  static constexpr int width = pack<R>::width;
  /// The neighbouring entries that move together.
  static constexpr int run = 16 / sizeof(R);

  Held* lanes[width];

  pack<R> gather(index_t offset) const {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return typename pack<R>::lanes_type{R(lanes[Lane][offset])...};
    }
    (up_to<width>());
  }

  void scatter(index_t offset, pack<R> value) const {
    const auto all = __builtin_bit_cast(whole, value);
    repeat<width>([&](int lane) { lanes[lane][offset] = static_cast<Held>(all[lane]); });
  }

  /// Calls `put(i, pack)` with the entries at `offset + i * step`, for i in [first, last).
  template <class Put>
  void read_line(index_t offset, index_t step, int first, int last, Put put) const {
    const int end = end_of_runs(step, first, last);
    for (int i = first; i < end; i += run) {
      whole rows[run];
      repeat<run>([&](int e) {
        rows[e] = vectors<R, width>::joined(
            [&](int part) { return lanes[part * run + e] + (offset + i); });
      });
      transpose(rows);
      repeat<run>([&](int e) { put(i + e, __builtin_bit_cast(pack<R>, rows[e])); });
    }
    for (int i = end; i < last; ++i) put(i, gather(offset + i * step));
  }

  /// The reverse, from `get(i)`.
  template <class Get>
  void write_line(index_t offset, index_t step, int first, int last, Get get) const {
    const int end = same<Held, R> ? end_of_runs(step, first, last) : first;
    for (int i = first; i < end; i += run) {
      whole rows[run];
      repeat<run>([&](int e) { rows[e] = __builtin_bit_cast(whole, get(i + e)); });
      transpose(rows);
      repeat<width>([&](int lane) {
        const auto* const row = reinterpret_cast<const char*>(&rows[lane % run]);
        __builtin_memcpy(lanes[lane] + (offset + i), row + index_t{16} * (lane / run), 16);
      });
    }
    for (int i = end; i < last; ++i) scatter(offset + i * step, get(i));
  }

 private:
  using whole = typename vectors<R, width>::type;

  static int end_of_runs(index_t step, int first, int last) {
    return step == 1 ? last - (last - first) % run : first;
  }

  /// Within each 16 bytes.
  static void transpose(whole (&rows)[run]) {
    repeat<run / 2>([&](int /*stage*/) {
      whole next[run];
      repeat<run / 2>([&](int e) {
        next[2 * e] = vectors<R, width>::template zipped<0>(rows[e], rows[e + run / 2]);
        next[2 * e + 1] = vectors<R, width>::template zipped<1>(rows[e], rows[e + run / 2]);
      });
      repeat<run>([&](int e) { rows[e] = next[e]; });
    });
  }
};

}  // namespace shoal::detail::host::SHOAL_ISA
