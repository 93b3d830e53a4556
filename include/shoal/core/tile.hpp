// Tiles: matrices dealt over a mesh. With bounded sizes a tile lives in registers, otherwise in a
// workspace. Both kinds read alike, so each algorithm has one body. Slots past the matrix's edge
// hold zeros.
#pragma once

#include "shoal/core/mesh.hpp"
#include "shoal/core/storage.hpp"

namespace shoal::detail {

template <int Lanes, class E>
SHOAL_FN constexpr int slot_count(E size) {
  return static_cast<int>(ceil_div(is_bounded<E> ? capacity_of<E> : index_t(size), Lanes));
}

template <int Lanes, class E>
SHOAL_FN constexpr index_t slot_capacity() {
  return is_bounded<E> ? slot_count<Lanes>(E{}) : unbounded;
}

template <class T, class Mesh, class Rows, class Cols>
class tile {
  static SHOAL_FN constexpr index_t capacity() {
    if constexpr (is_bounded<Rows> && is_bounded<Cols>) {
      return slot_count<Mesh::height>(Rows{}) * slot_count<Mesh::width>(Cols{});
    } else {
      return unbounded;
    }
  }

 public:
  using value_type = T;
  using rows_type = Rows;
  using cols_type = Cols;

  template <class Space>
  SHOAL_FN tile(const Mesh& mesh, Rows rows, Cols cols, Space& space)
      : rows_(rows), cols_(cols), slots_(mesh.group, index_t{row_slots()} * col_slots(), space) {}

  SHOAL_FN Rows rows() const { return rows_; }
  SHOAL_FN Cols cols() const { return cols_; }
  SHOAL_FN int row_slots() const { return slot_count<Mesh::height>(rows_); }
  SHOAL_FN int col_slots() const { return slot_count<Mesh::width>(cols_); }

  SHOAL_FN T& operator()(int r, int c) { return slots_[c * row_slots() + r]; }
  SHOAL_FN T operator()(int r, int c) const { return slots_[c * row_slots() + r]; }

 private:
  Rows rows_;
  Cols cols_;
  slots<T, capacity(), Mesh::lanes> slots_;
};

template <class T, class Mesh, class Rows, class Cols, class Space>
SHOAL_FN auto make_tile(const Mesh& mesh, Rows rows, Cols cols, Space& space) {
  return tile<T, Mesh, stored_t<Space, Rows>, stored_t<Space, Cols>>(mesh, rows, cols, space);
}

/// One value for each of a lane's row slots.
template <class T, class Mesh, class Rows>
using column = slots<T, slot_capacity<Mesh::height, Rows>(), Mesh::lanes>;

/// One value for each of a lane's column slots.
template <class T, class Mesh, class Cols>
using row = slots<T, slot_capacity<Mesh::width, Cols>(), Mesh::lanes>;

template <class T, class Mesh, class Rows, class Space>
SHOAL_FN auto make_column(const Mesh& mesh, Rows rows, Space& space) {
  return column<T, Mesh, stored_t<Space, Rows>>(mesh.group, ceil_div(rows, Mesh::height), space);
}

template <class T, class Mesh, class Cols, class Space>
SHOAL_FN auto make_row(const Mesh& mesh, Cols cols, Space& space) {
  return row<T, Mesh, stored_t<Space, Cols>>(mesh.group, ceil_div(cols, Mesh::width), space);
}

/// The bytes that the three functions above take from a workspace.
struct footprint {
  int lanes;
  int height;
  index_t scalar_bytes;

  SHOAL_FN constexpr int width() const { return floor_pow2(lanes) / height; }
  SHOAL_FN constexpr index_t tile(index_t rows, index_t cols) const {
    // Sizes beyond any workspace are capped, so that sums of these cannot overflow.
    const index_t cap = index_t{1} << 30;
    const index_t count =
        ceil_div(lesser(rows, 4 * cap), height) * ceil_div(lesser(cols, cap), width());
    return round_up(lesser(count, 4 * cap) * lanes * scalar_bytes, workspace_alignment);
  }
  SHOAL_FN constexpr index_t column(index_t rows) const { return tile(rows, 1); }
  SHOAL_FN constexpr index_t row(index_t cols) const { return tile(1, cols); }
};

template <class T, class Mesh>
SHOAL_FN constexpr footprint footprint_of() {
  return {Mesh::lanes, Mesh::height, sizeof(T)};
}

/// For a callback that is not wanted.
struct ignore {
  template <class... Anything>
  SHOAL_FN void operator()(const Anything&... /*ignored*/) const {}
};

/// In a workspace these loops stay rolled. They are many, and little of a routine's time.
template <class Tile, class Visit>
SHOAL_FN void for_each_slot(const Tile& t, Visit visit) {
  if constexpr (is_bounded<typename Tile::rows_type>) {
    SHOAL_UNROLL
    for (int c = 0; c < t.col_slots(); ++c) {
      SHOAL_UNROLL
      for (int r = 0; r < t.row_slots(); ++r) visit(r, c);
    }
  } else {
    SHOAL_ROLLED
    for (int c = 0; c < t.col_slots(); ++c) {
      SHOAL_ROLLED
      for (int r = 0; r < t.row_slots(); ++r) visit(r, c);
    }
  }
}

template <class Tile, class Visit>
SHOAL_FN void for_each_col_slot(const Tile& t, Visit visit) {
  SHOAL_UNROLL
  for (int c = 0; c < t.col_slots(); ++c) visit(c);
}

template <class Tile>
SHOAL_FN void set_zero(Tile& t) {
  for_each_slot(t, [&](int r, int c) { t(r, c) = typename Tile::value_type(0); });
}

template <class Mesh, class Tile>
SHOAL_FN void set_identity(const Mesh& mesh, Tile& t) {
  using T = typename Tile::value_type;
  for_each_slot(t, [&](int r, int c) {
    t(r, c) = select(mesh.on_diagonal(r, c) && mesh.col(c) < t.cols(), T(1), T(0));
  });
}

/// Copies one part of `from` to the top left of `to`, and zeros the rest. They may be one tile.
template <part Part = part::all, class Mesh, class From, class To>
SHOAL_FN void copy(const Mesh& mesh, const From& from, To& to) {
  using T = typename To::value_type;
  for_each_slot(to, [&](int r, int c) {
    const bool exists = r < from.row_slots() && c < from.col_slots();
    to(r, c) = exists && mesh.template in<Part>(r, c) ? T(from(r, c)) : T(0);
  });
}

/// Replaces every entry of a failed problem with NaN.
template <class Tile, class Mask>
SHOAL_FN void poison(Tile& t, Mask failed) {
  using T = typename Tile::value_type;
  for_each_slot(t, [&](int r, int c) { t(r, c) = select(failed, not_a_number<T>(), t(r, c)); });
}

/// Whether any entry of any of the tiles is Inf or NaN.
template <class Mesh, class First, class... Rest>
SHOAL_FN auto any_not_finite(const Mesh& mesh, const First& first, const Rest&... rest) {
  finite_probe<typename First::value_type> probe;
  const auto scan = [&](const auto& t) {
    for_each_slot(t, [&](int r, int c) { probe.add(t(r, c)); });
  };
  scan(first);
  (scan(rest), ...);
  return mesh.group.any(probe.tripped());
}

/// `any_not_finite` for tiles about to be overwritten. The answer is written into the first entry,
/// on which all later work depends. Otherwise the GPU's assembler puts the scan off to the end, and
/// keeps every original entry in a register until then.
template <class Mesh, class First, class... Rest>
SHOAL_FN auto screen_input(const Mesh& mesh, First& first, const Rest&... rest) {
  const auto bad = any_not_finite(mesh, first, rest...);
  if (first.row_slots() > 0 && first.col_slots() > 0) {
    first(0, 0) = select(bad, not_a_number<typename First::value_type>(), first(0, 0));
  }
  return bad;
}

/// The squared Frobenius norm, unscaled.
template <class Mesh, class Tile>
SHOAL_FN auto sum_of_squares(const Mesh& mesh, const Tile& t) {
  real_t<typename Tile::value_type> sum(0);
  for_each_slot(t, [&](int r, int c) { sum = add_square(t(r, c), sum); });
  return mesh.total(sum);
}

}  // namespace shoal::detail
