// Columns that meet in pairs, many pairs at once, for Jacobi's methods.
//
// Each column is one of u, m x n, on top of one of v, n x n. A team of `height` lanes shares it by
// rows, and a lane's share has the slots [0, top()) of u, [top(), all()) of v, and a key. A
// tournament offers
//   row(slot), sum(value)   the row of a slot counted from the start of u or v; a sum over the team
//   for_each(visit)         `visit(column, j)` for the team's columns; j >= n is a spare column
//   sweep(meet)             rotates every pair by `meet(x, y, wanted)`, once
//   place(column, j)        how many columns have a smaller key, or the same key and a smaller j
// All lanes make each call together, and visit equally many columns.
#pragma once

#include "shoal/core/tile.hpp"
#include "shoal/ops/rotation.hpp"

namespace shoal::detail {

template <class Column, class T>
SHOAL_FN void rotate(Column& x, Column& y, rotation<T> turn) {
  if (all_of(turn.sine == T(0))) return;
  SHOAL_UNROLL
  for (int s = 0; s < x.all(); ++s) {
    const T first = turn.first(x[s], y[s]);
    y[s] = turn.second(x[s], y[s]);
    x[s] = first;
  }
}

template <class R, class I = ordinal_t<R>>
SHOAL_FN I comes_before(R key, int j, R other_key, int other_j) {
  return select(key < other_key || (key == other_key && j < other_j), I(1), I(0));
}

}  // namespace shoal::detail
