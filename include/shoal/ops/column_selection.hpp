// Which columns of a regression are independent, and the inverse of their triangle.
//
// Left to right and on unit columns, column j is dependent when |r_jj| <= tolerance (1 + |z|_1), z
// being its coefficients on the columns kept so far. Such a column is taken out: its row of the
// factor goes back in as an observation, which leaves the factor of the remaining columns.
#pragma once

#include "shoal/ops/running_factor.hpp"

namespace shoal::detail {

/// Builds r^-1 a column at a time, with zeros in the rows and columns of the dependent ones, and
/// returns the rank. It is right as far as the first dependent column whose row of r is not zero.
template <class Mesh, class Tile, class T, class Space>
SHOAL_FN int invert_independent(const Mesh& mesh, const Tile& r, Tile& inverse, T tolerance,
                                index_t most_kept, Space space) {
  auto lengths = make_column<T>(mesh, r.rows(), space);
  SHOAL_UNROLL
  for (int s = 0; s < r.row_slots(); ++s) lengths[s] = T(0);
  set_zero(inverse);
  int rank = 0;
  for_each_pivot<direction::forward>(mesh, r.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    const int j = k.col_slot;
    SHOAL_UNROLL
    for (int i = 0; i < j; ++i) {
      const T above = mesh.from_row(r(i / Mesh::height, j), i % Mesh::height);
      SHOAL_UNROLL
      for (int s = 0; s <= i / Mesh::height; ++s) {
        inverse(s, j) = fused(-above, inverse(s, i), inverse(s, j));
      }
    }
    T square(0);
    T spread(0);
    SHOAL_UNROLL
    for (int s = 0; s <= k.row_slot; ++s) {
      square = add_square(r(s, j), square);
      spread = fused(abs(inverse(s, j)), lengths[s], spread);
    }
    const T length = sqrt(mesh.column_sum(square));
    const T diagonal = mesh.from_row(r(k.row_slot, j), k.p);
    const bool kept =
        abs(diagonal) > tolerance * (length + mesh.column_sum(spread)) && rank < most_kept;
    const T reciprocal = kept ? T(1) / diagonal : T(0);
    lengths[k.row_slot] = select(mesh.p == k.p, length, lengths[k.row_slot]);
    inverse(k.row_slot, j) = select(mesh.p == k.p, T(1), inverse(k.row_slot, j));
    SHOAL_UNROLL
    for (int s = 0; s <= k.row_slot; ++s) inverse(s, j) *= reciprocal;
    rank += kept ? 1 : 0;
  });
  return rank;
}

/// Whether a lane's row slot holds anything but zeros. Of the inverse: whether its column was kept.
template <class Tile>
SHOAL_FN bool is_filled(const Tile& t, int slot) {
  bool filled = false;
  for_each_col_slot(t, [&](int c) { filled = filled || t(slot, c) != 0; });
  return filled;
}

/// Takes the dependent columns out of a factor, whose rows for them become zero, and returns the
/// rank. A factor that is not `sound` is left as it is.
template <class Mesh, class Factor, class Tile, class T, class Space>
SHOAL_FN int select_columns(const Mesh& mesh, Factor& factor, Tile& inverse, T tolerance,
                            index_t most_kept, bool sound, Space space) {
  const int n = static_cast<int>(index_t(factor.r.cols()));
  int rank = 0;
  SHOAL_ROLLED
  for (int pass = 0; pass <= n; ++pass) {
    rank = invert_independent(mesh, factor.r, inverse, tolerance, most_kept, space);
    if (!mesh.group.vote(sound && rank < n)) break;

    int first = n;
    SHOAL_UNROLL
    for (int s = inverse.row_slots() - 1; s >= 0; --s) {
      const bool left = is_filled(factor.r, s) || is_filled(factor.c, s);
      if (sound && left && !is_filled(inverse, s)) first = mesh.row(s);
    }
    first = -mesh.column_max(-first);
    if (!mesh.group.vote(first < n)) break;

    Space rest = space;
    auto a = make_tile<T>(mesh, fixed<Mesh::height>{}, factor.r.cols(), rest);
    auto b = make_tile<T>(mesh, fixed<Mesh::height>{}, factor.c.cols(), rest);
    const auto move_row = [&](auto& from, auto& to, int first_moved) {
      set_zero(to);
      for_each_slot(from, [&](int s, int c) {
        const bool mine = mesh.row(s) == first;
        to(0, c) += select(mine && c >= first_moved, from(s, c), T(0));
        from(s, c) = select(mine, T(0), from(s, c));
      });
    };
    move_row(factor.r, a, first + 1);
    move_row(factor.c, b, 0);
    factor.absorb(mesh, a, b, rest);
  }
  return rank;
}

SHOAL_FN constexpr index_t select_columns_bytes(footprint f, index_t n) {
  return greater(f.column(n), f.row(n) + 2 * f.row(1));
}

}  // namespace shoal::detail
