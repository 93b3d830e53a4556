// Loads and stores between views and tiles.
#pragma once

#include "shoal/core/async_copy.hpp"
#include "shoal/core/tile.hpp"
#include "shoal/core/view.hpp"

namespace shoal::detail {

/// The most bytes that a lane moves at once.
inline constexpr int widest_access = 16;

/// How many neighbouring elements along one axis a lane can move in one access. The lane must own
/// the whole axis, and the axis must be contiguous, aligned and of fixed length.
template <class View, class Size, class Stride, int LanesAlong>
SHOAL_FN constexpr int run_length() {
  int length = 1;
  if constexpr (LanesAlong == 1 && is_fixed<Size> && same<Stride, fixed<1>>) {
    const int longest =
        lesser(View::alignment, widest_access) / int{sizeof(typename View::value_type)};
    while (2 * length <= longest && capacity_of<Size> % (2 * length) == 0) length *= 2;
  }
  return length;
}

/// Row slot r of a tile is row `mesh.row(r)` of the view. In its place a load or store takes a
/// function from the slot to the row, or to -1 for none.
struct in_order {};

/// The slots that one access moves: `down` x `across`, one of which is 1.
template <class Mesh, class View, class RowOf>
struct run_shape {
  using row_stride = typename View::row_stride_type;
  using col_stride = typename View::col_stride_type;
  static constexpr int across =
      run_length<View, typename View::cols_type, col_stride, Mesh::width>();
  static constexpr int down =
      across > 1 || !same<RowOf, in_order>
          ? 1
          : run_length<View, typename View::rows_type, row_stride, Mesh::height>();
  static constexpr int length = down * across;

  /// Whether the run from slot (r, c) reaches into a part.
  template <part Part>
  static SHOAL_FN bool meets(const Mesh& mesh, int r, int c) {
    return mesh.template in<Part>(r + down - 1, c) || mesh.template in<Part>(r, c + across - 1);
  }

  /// Calls `visit(r, c, offset, inside)` for the first slot of each run, in memory order.
  template <class Tile, class Visit>
  static SHOAL_FN void for_each(const Mesh& mesh, const Tile& t, const View& v,
                                [[maybe_unused]] RowOf row_of, Visit visit) {
    [[maybe_unused]] const index_t origin = v.offset(mesh.p, mesh.q);
    [[maybe_unused]] const int rows = static_cast<int>(index_t(v.rows()));
    const int cols = static_cast<int>(index_t(v.cols()));
    constexpr bool by_rows = same<col_stride, fixed<1>>;
    SHOAL_UNROLL
    for (int i = 0; i < (by_rows ? t.row_slots() : t.col_slots()); i += by_rows ? down : across) {
      SHOAL_UNROLL
      for (int j = 0; j < (by_rows ? t.col_slots() : t.row_slots()); j += by_rows ? across : down) {
        const int r = by_rows ? i : j;
        const int c = by_rows ? j : i;
        if constexpr (same<RowOf, in_order>) {
          visit(r, c, origin + v.offset(r * Mesh::height, c * Mesh::width),
                mesh.row(r) < rows && mesh.col(c) < cols);
        } else {
          visit(r, c, v.offset(row_of(r), mesh.col(c)), row_of(r) >= 0 && mesh.col(c) < cols);
        }
      }
    }
  }
};

/// Fills a tile with one part of a view, and zeros elsewhere.
template <part Part = part::all, class Mesh, class View, class Tile, class RowOf = in_order>
SHOAL_FN void load(const Mesh& mesh, const View& v, Tile& t, RowOf row_of = {}) {
  using T = typename Tile::value_type;
  using run = run_shape<Mesh, View, RowOf>;
  run::for_each(mesh, t, v, row_of, [&](int r, int c, index_t offset, bool inside) {
    T values[run::length] = {};
    const bool wanted = run::template meets<Part>(mesh, r, c);
    if (inside && wanted) read(v, offset, values);
    SHOAL_UNROLL
    for (int e = 0; e < run::length; ++e) {
      const int re = r + e % run::down;
      const int ce = c + e % run::across;
      if (re < t.row_slots() && ce < t.col_slots()) {
        t(re, ce) = select(run::length == 1 || mesh.template in<Part>(re, ce), values[e], T(0));
      }
    }
  });
}

/// Asks the cache for what a `load` into registers would read.
template <part Part, class Mesh, class View>
SHOAL_FN void prefetch(const Mesh& mesh, const View& v) {
  using run = run_shape<Mesh, View, in_order>;
  in_registers space;
  const auto t = make_tile<typename View::value_type>(mesh, v.rows(), v.cols(), space);
  run::for_each(mesh, t, v, in_order{}, [&](int r, int c, index_t offset, bool inside) {
    if (inside && run::template meets<Part>(mesh, r, c)) prefetch_sector(v.data() + offset);
  });
}

template <class Mesh, class Tile, class View, class RowOf = in_order>
SHOAL_FN void store(const Mesh& mesh, const Tile& t, const View& v, RowOf row_of = {}) {
  using T = typename View::value_type;
  using run = run_shape<Mesh, View, RowOf>;
  run::for_each(mesh, t, v, row_of, [&](int r, int c, index_t offset, bool inside) {
    T values[run::length] = {};
    SHOAL_UNROLL
    for (int e = 0; e < run::length; ++e) {
      const int re = r + e % run::down;
      const int ce = c + e % run::across;
      if (re < t.row_slots() && ce < t.col_slots()) values[e] = T(t(re, ce));
    }
    if (inside && mesh.stores()) write(v, offset, values);
  });
}

/// Dealt cyclically over several columns of lanes, a row-major matrix is read an element at a time.
/// Where the order of its columns is free, each lane can read a run of them instead.
template <class Mesh, class View, class Space>
inline constexpr bool gains_from_column_runs =
    Mesh::width > 1 &&
    same<Space, in_registers>&& same<typename View::col_stride_type, fixed<1>>&&
                is_fixed<typename View::cols_type>&& capacity_of<typename View::cols_type> %
            (2 * Mesh::width) ==
        0;

/// The column of the view that `load_column_runs` puts in column j, or -1 past the edge.
template <class Mesh>
SHOAL_FN int column_of_runs(int j, index_t cols) {
  return j < cols ? j % Mesh::width * static_cast<int>(cols / Mesh::width) + j / Mesh::width : -1;
}

/// One column of a mesh's lanes, as far as a load needs a group.
template <int Size>
struct lane_column {
  static constexpr int size = Size;
  int place;

  SHOAL_FN int rank() const { return place; }
};

template <class Mesh, class T, class Rows, class Cols, class RowStride, int Alignment, class Tile>
SHOAL_FN void load_column_runs(const Mesh& whole,
                               const matrix_view<T, Rows, Cols, RowStride, fixed<1>, Alignment>& v,
                               Tile& t) {
  using run = fixed<capacity_of<Cols> / Mesh::width>;
  const matrix_view<T, Rows, run, RowStride, fixed<1>, Alignment> mine(
      v.data() + whole.q * run{}, v.rows(), {}, v.row_stride(), {});
  load(mesh<lane_column<Mesh::height>, Mesh::height>({whole.p}), mine, t);
}

/// Where the order of a column-major matrix's rows is free, each lane can read runs of them. This
/// is their length in a block of Height rows, or 1 if they gain nothing. It must not depend on the
/// view's alignment, because the order of the rows decides how sums round.
template <class Mesh, class View, class Height>
SHOAL_FN constexpr int row_run_length() {
  if constexpr (Mesh::height > 1 && is_fixed<Height> &&
                same<typename View::row_stride_type, fixed<1>>) {
    constexpr int run = widest_access / sizeof(typename View::value_type);
    if (capacity_of<Height> % (run * Mesh::height) == 0) return run;
  }
  return 1;
}

/// Fills a tile from a view with as many rows, dealing them to the lanes Run at a time.
template <int Run, class Mesh, class View, class Tile>
SHOAL_FN void load_row_runs(const Mesh& mesh, const View& v, Tile& t) {
  constexpr int together = run_length<View, fixed<Run>, typename View::row_stride_type, 1>();
  for_each_slot(t, [&](int r, int c) {
    if (r % together != 0) return;
    typename Tile::value_type values[together] = {};
    const int row = (r / Run * Mesh::height + mesh.p) * Run + r % Run;
    if (mesh.col(c) < v.cols()) read(v, v.offset(row, mesh.col(c)), values);
    SHOAL_UNROLL
    for (int e = 0; e < together; ++e) t(r + e, c) = values[e];
  });
}

}  // namespace shoal::detail
