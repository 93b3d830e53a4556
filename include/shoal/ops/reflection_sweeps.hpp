// The order in which a thread of SIMD packs takes a block of rows through a running factor.
//
// Loads limit such a thread. Tails are unscaled, so a column's product with the next tail is known
// as soon as both are up to date, before the next reflection is. One sweep over a few columns
// therefore applies a reflection and also gathers those products, with a third of the loads.
#pragma once

#include "shoal/ops/householder.hpp"

namespace shoal::detail {

/// Adds `numbers[c]` times `tail` to each of the columns [c, end), if it Updates, and then sets
/// `numbers[c]` to the column's product with `next`, which may be the first of them. A row's place
/// alone decides which sum takes it, so rows of zeros at the end change no bit.
template <bool Updates, int Width = 5, class T, class ColumnAt, class Numbers>
SHOAL_FN void sweep_columns(int rows, const T* tail, const T* next, ColumnAt column_at, int c,
                            int end, Numbers& numbers) {
  // Few columns need two sums each, to keep the processor busy.
  constexpr int ways = Width > 2 ? 1 : 2;
  for (; c + Width <= end; c += Width) {
    T* columns[Width];
    T factors[Width];
    T sums[Width][ways] = {};
    for (int e = 0; e < Width; ++e) {
      columns[e] = column_at(c + e);
      if constexpr (Updates) factors[e] = numbers[c + e];
    }
    const auto take = [&](int r, int way) {
      const T old_tail = tail[r];
      T new_tail(0);
      for (int e = 0; e < Width; ++e) {
        T entry = columns[e][r];
        if constexpr (Updates) columns[e][r] = entry = multiply_add(old_tail, factors[e], entry);
        if (e == 0) new_tail = next[r];
        sums[e][way] = multiply_add(new_tail, entry, sums[e][way]);
      }
    };
    int r = 0;
    for (; r + ways <= rows; r += ways) {
      for (int way = 0; way < ways; ++way) take(r + way, way);
    }
    if (r < rows) take(r, 0);
    for (int e = 0; e < Width; ++e) {
      numbers[c + e] = ways == 1 ? sums[e][0] : sums[e][0] + sums[e][ways - 1];
    }
  }
  if constexpr (Width > 1) {
    sweep_columns<Updates, Width - 1>(rows, tail, next, column_at, c, end, numbers);
  }
}

/// Reflects the rows (a | b) into (r | c). All are real tiles of one lane, in a workspace.
template <class Mesh, class R, class C, class A, class B, class Space, class Watch>
SHOAL_FN void reflect_by_sweeps(const Mesh& mesh, R& r, C& c, A& a, B& b, Space space,
                                Watch watch) {
  using T = typename A::value_type;
  static_assert(Mesh::lanes == 1 && !is_complex<T>);
  const int n = a.col_slots();
  const int end = n + b.col_slots();
  const auto column_at = [&](int j) { return j < n ? &a(0, j) : &b(0, j - n); };
  auto numbers = make_row<T>(mesh, index_t{end}, space);

  sweep_columns<false>(a.row_slots(), column_at(0), column_at(0), column_at, 0, end, numbers);
  for (int k = 0; k < n; ++k) {
    const auto h = reflection_from(r(k, k), mesh.column_sum(numbers[k]));
    watch(Mesh::pivot_at(k), h);
    r(k, k) = h.beta;
    for (int j = k + 1; j < end; ++j) {
      T& top = j < n ? r(k, j) : c(k, j - n);
      numbers[j] = -(h.weight * mesh.column_sum(multiply_add(h.head, top, numbers[j])));
      top = multiply_add(h.head, numbers[j], top);
    }
    sweep_columns<true>(a.row_slots(), column_at(k), column_at(k + 1), column_at, k + 1, end,
                        numbers);
  }
}

/// What that takes, beside a lone scalar thread's workspace.
SHOAL_FN constexpr index_t reflection_sweeps_bytes(footprint f, index_t n, index_t k) {
  return f.row(n + k);
}

}  // namespace shoal::detail
