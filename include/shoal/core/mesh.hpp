// A mesh arranges a group's lanes as P x Q, and deals a matrix over them cyclically: lane (p, q)
// holds entry (r * P + p, c * Q + q) in its slot (r, c).
//
// P and Q are powers of two with Q <= P <= 32, and a column of the mesh is P consecutive lanes. So
// movement down a column is always a shuffle, and only `share` crosses warps. In a block
// whose size is not a power of two, the surplus warps repeat others' work and store nothing. A
// whole block may also stand in one column, for a tall panel; then all movement crosses warps.
#pragma once

#include "shoal/core/extent.hpp"
#include "shoal/core/group.hpp"

namespace shoal::detail {

/// Where diagonal entry k lives. For a matrix in registers the slots are compile-time constants.
struct pivot {
  int row_slot, col_slot;
  int p, q;
  int next_row_slot, next_col_slot;  ///< The first slots that can hold an index above k.
};

enum class part { all, lower, upper };

/// Whether the bounds of the loops in a step depend on its pivot. Around loops that do, `#pragma
/// unroll` gives up. Templates then unroll the steps, which takes twice as long to compile.
enum class step_loops { vary, stay };

template <class Group, int P>
class mesh {
 public:
  static constexpr int lanes = Group::size;
  static constexpr int height = P;
  static constexpr int width = floor_pow2(lanes) / P;
  static_assert(P == floor_pow2(P) && (P <= warp_size || P == lanes) && 1 <= width && width <= P);

  SHOAL_FN explicit mesh(const Group& g)
      : group(g), p(g.rank() & (height - 1)), q((g.rank() / height) & (width - 1)) {}

  SHOAL_FN int row(int slot) const { return slot * height + p; }
  SHOAL_FN int col(int slot) const { return slot * width + q; }
  SHOAL_FN bool owns(const pivot& k) const { return p == k.p && q == k.q; }
  SHOAL_FN bool stores() const { return group.stores() && !surplus(); }

  /// Whether this lane's slot (r, c) lies in a part. Off the diagonal the answer is a constant.
  template <part Part>
  SHOAL_FN bool in(int r, int c) const {
    if constexpr (Part == part::all) return true;
    if (r * height >= (c + 1) * width) return Part == part::lower;
    if (c * width >= (r + 1) * height) return Part == part::upper;
    return Part == part::lower ? row(r) >= col(c) : row(r) <= col(c);
  }
  SHOAL_FN bool on_diagonal(int r, int c) const {
    return in<part::lower>(r, c) && in<part::upper>(r, c);
  }

  /// The value of lane (source, q).
  template <class T>
  SHOAL_FN T from_row(T value, int source) const {
    return group.template broadcast<P>(value, source);
  }
  /// Passes `get(s)` of lane (source, q) to `use(s, value)`, for s in [first, last).
  template <step_loops Loops, class Get, class Use>
  SHOAL_FN void each_from_row(int source, int first, int last, Get get, Use use) const {
    if constexpr (P > warp_size) {
      static_assert(Loops == step_loops::vary);
      group.template spread<1>(first, last, source, get, use);
    } else {
      SHOAL_UNROLL
      for (int s = Loops == step_loops::stay ? 0 : first; s < last; ++s) {
        if (s >= first) use(s, from_row(get(s), source));
      }
    }
  }
  /// The value of the lane that owns k.
  template <class T>
  SHOAL_FN T from_owner(T value, const pivot& k) const {
    return group.broadcast(value, k.p + height * k.q);
  }
  /// The sum over lanes (0..P-1, q).
  template <class T>
  SHOAL_FN T column_sum(T value) const {
    return group.template sum<P>(value);
  }
  template <class R>
  SHOAL_FN R column_max(R value) const {
    return group.template max<P>(value);
  }
  template <class T>
  SHOAL_FN T total(T value) const {
    return group.sum(select(surplus(), T(0), value));
  }

  /// Copies `get(r)` for r in [first, last) from lane (p, source) to `column[r]` of every lane (p,
  /// q).
  template <class Get, class Column>
  SHOAL_FN void share([[maybe_unused]] int source, int first, int last, Get get,
                      Column& column) const {
    if constexpr (width == 1) {
      SHOAL_UNROLL
      for (int r = first; r < last; ++r) column[r] = get(r);
    } else {
      group.template spread<P>(first, last, source, get,
                               [&](int r, auto value) { column[r] = value; });
    }
  }
  /// The same for column k of a matrix.
  template <class Matrix, class Column>
  SHOAL_FN void share_column(const Matrix& a, const pivot& k, int first, int last,
                             Column& column) const {
    share(
        k.q, first, last, [&](int r) { return a(r, k.col_slot); }, column);
  }

  static SHOAL_FN int index_of(const pivot& k) { return k.row_slot * height + k.p; }
  /// The pivot `offset` < Q places after `base`, a multiple of Q.
  static SHOAL_FN pivot pivot_at(int base, int offset) {
    return {base / height, base / width,        base % height + offset,
            offset,        (base + 1) / height, (base + 1) / width};
  }
  static SHOAL_FN pivot pivot_at(int k) { return pivot_at(k - k % width, k % width); }

  Group group;
  int p, q;

 private:
  SHOAL_FN bool surplus() const {
    return lanes != height * width && group.rank() >= height * width;
  }
};

enum class direction { forward, backward };

/// The pivots of column slot `slot`, out of `count` in all.
template <direction Direction, class Mesh, class Step>
SHOAL_FN void for_each_owner(int slot, int count, Step& step) {
  const int base = slot * Mesh::width;
  if constexpr (Mesh::width == 1) {
    if (base < count) step(Mesh::pivot_at(base, 0));
  } else {
    const int owners = lesser(Mesh::width, count - base);
    SHOAL_ROLLED
    for (int o = 0; o < owners; ++o) {
      step(Mesh::pivot_at(base, Direction == direction::forward ? o : owners - 1 - o));
    }
  }
}

template <direction Direction, class Mesh, int First, int Last, class Step>
SHOAL_FN void for_each_slot_unrolled(int count, Step& step) {
  constexpr int middle = (First + Last) / 2;
  if constexpr (Last - First == 1) {
    for_each_owner<Direction, Mesh>(First, count, step);
  } else if constexpr (Last > First && Direction == direction::forward) {
    for_each_slot_unrolled<Direction, Mesh, First, middle>(count, step);
    for_each_slot_unrolled<Direction, Mesh, middle, Last>(count, step);
  } else if constexpr (Last > First) {
    for_each_slot_unrolled<Direction, Mesh, middle, Last>(count, step);
    for_each_slot_unrolled<Direction, Mesh, First, middle>(count, step);
  }
}

/// Calls `step(pivot)` for k = 0..n-1, or in reverse. On the GPU the loop over slots is unrolled
/// when n is bounded; the loop over the Q lanes that own them stays rolled, to keep kernels small.
template <direction Direction, step_loops Loops = step_loops::vary, class Mesh, class N, class Step>
SHOAL_FN void for_each_pivot(const Mesh& /*mesh*/, N n, Step step) {
  const int count = static_cast<int>(index_t(n));
  constexpr bool forward = Direction == direction::forward;
  if constexpr (on_device && is_bounded<N>) {
    constexpr int slots = ceil_div(capacity_of<N>, Mesh::width);
    if constexpr (Loops == step_loops::vary) {
      for_each_slot_unrolled<Direction, Mesh, 0, slots>(count, step);
    } else {
      SHOAL_UNROLL
      for (int s = 0; s < slots; ++s) {
        for_each_owner<Direction, Mesh>(forward ? s : slots - 1 - s, count, step);
      }
    }
  } else {
    const int slots = static_cast<int>(ceil_div(count, Mesh::width));
    for (int s = 0; s < slots; ++s) {
      for_each_owner<Direction, Mesh>(forward ? s : slots - 1 - s, count, step);
    }
  }
}

/// The mesh height that moves least data for a square matrix: a single column up to 8 lanes, and
/// as near square as possible beyond.
SHOAL_FN constexpr int square_mesh_height(int lanes) {
  const int used = floor_pow2(lanes);
  if (used <= 8) return used;
  int height = 1;
  while (height * height < used) height *= 2;
  return height;
}

/// The mesh height for a tall matrix.
SHOAL_FN constexpr int tall_mesh_height(int lanes) { return lesser(floor_pow2(lanes), warp_size); }

/// The mesh height for LU, where every lane searches its rows for each pivot: as few rows as a lane
/// can have, unless that leaves it a very long row.
SHOAL_FN constexpr int pivoting_mesh_height(int lanes) {
  return lanes == warp_size ? 16 : tall_mesh_height(lanes);
}

template <class Group>
using pivoting_mesh = mesh<Group, pivoting_mesh_height(Group::size)>;
template <class Group>
using square_mesh = mesh<Group, square_mesh_height(Group::size)>;
template <class Group>
using tall_mesh = mesh<Group, tall_mesh_height(Group::size)>;

}  // namespace shoal::detail
