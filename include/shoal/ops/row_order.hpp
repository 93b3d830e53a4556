// Partial pivoting without moving rows: each row carries a label that says where LAPACK's
// interchanges would have put it. A label is position * P + p, so it also names the row's lane.
#pragma once

#include "shoal/core/ordering.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::detail {

/// The row that stands at one position: its lane in each column of the mesh, and its slot there.
struct labelled_row {
  int position, lane, slot;
};

template <class T, class Mesh, class Rows>
class row_order {
  using I = ordinal_t<T>;
  using labels_type = column<I, Mesh, Rows>;
  static constexpr int P = Mesh::height;
  /// Registers cannot be indexed at run time, and each problem of a pack has its own order.
  static constexpr bool indexable = !labels_type::bounded && same<I, int>;

 public:
  template <class Space>
  SHOAL_FN row_order(const Mesh& mesh, Rows rows, Space& space)
      : mesh_(mesh),
        rows_(rows),
        labels_(make_column<I>(mesh, rows, space)),
        winners_(make_column<I>(mesh, rows, space)) {
    SHOAL_UNROLL
    for (int r = 0; r < slots(); ++r) {
      labels_[r] = mesh.row(r) < rows ? label(mesh.row(r)) : I(-P);
      winners_[r] = labels_[r];
    }
  }

  /// Where slot r stands, or -1 if it is past the edge.
  SHOAL_FN int position(int r) const { return labels_[r] / P; }
  /// The position that step `mesh.row(r)` took its pivot from.
  SHOAL_FN int interchange(int r) const { return winners_[r] / P; }

  SHOAL_FN auto is(int r, const labelled_row& row) const {
    return labels_[r] == label(row.position);
  }
  /// Whether slot r is strictly inside a triangle, in the column of the row's diagonal entry.
  template <part Triangle>
  SHOAL_FN auto inside(int r, const labelled_row& row) const {
    if constexpr (Triangle == part::lower) {
      return labels_[r] > label(row.position);
    } else {
      return labels_[r] < label(row.position);
    }
  }

  /// Brings to position k the row, from k on, whose entry of `column` is largest; the first of
  /// them.
  template <class Column>
  SHOAL_FN labelled_row choose(const pivot& k, const Column& column) {
    using Key = decltype(magnitude_key(T{}));
    const I own = label(Mesh::index_of(k));
    const auto key = [&](int r) {
      return select(labels_[r] < own, Key(-1), magnitude_key(column[r]));
    };
    Key largest = key(0);
    SHOAL_UNROLL
    for (int r = 1; r < slots(); ++r) largest = larger(largest, key(r));
    largest = mesh_.column_max(largest);

    const I none(-(1 << 30));
    I negated = none;
    SHOAL_UNROLL
    for (int r = 0; r < slots(); ++r)
      negated = larger(negated, select(key(r) == largest, -labels_[r], none));
    const I winner = -mesh_.column_max(negated);

    const I vacated = winner + I(mesh_.p - lane_of(winner));
    SHOAL_UNROLL
    for (int r = 0; r < slots(); ++r) {
      labels_[r] =
          select(labels_[r] == winner, own, select(labels_[r] == own, vacated, labels_[r]));
    }
    winners_[k.row_slot] = select(mesh_.p == k.p, winner, winners_[k.row_slot]);
    return locate(k, winner);
  }

  /// The row that an earlier `choose` brought to position k.
  SHOAL_FN labelled_row at(const pivot& k) const {
    return locate(k, mesh_.from_row(winners_[k.row_slot], k.p));
  }

  /// `get(slot)` of the row, in every lane of the mesh's column.
  template <class Get>
  SHOAL_FN T read(const labelled_row& row, Get get) const {
    T value = get(indexable ? row.slot : 0);
    if constexpr (!indexable) {
      SHOAL_UNROLL
      for (int r = 1; r < slots(); ++r) value = select(is(r, row), get(r), value);
    }
    return mesh_.from_row(value, row.lane);
  }

 private:
  SHOAL_FN int slots() const { return slot_count<P>(rows_); }
  SHOAL_FN I label(int position) const { return I(position * P + mesh_.p); }

  static SHOAL_FN int lane_of([[maybe_unused]] I label) {
    if constexpr (P > 1) {
      return label & (P - 1);
    } else {
      return 0;
    }
  }

  SHOAL_FN labelled_row locate(const pivot& k, I winner) const {
    labelled_row row{Mesh::index_of(k), lane_of(winner), 0};
    if constexpr (indexable) {
      for (int r = 0; r < slots(); ++r) row.slot = is(r, row) ? r : row.slot;
    }
    return row;
  }

  const Mesh& mesh_;
  Rows rows_;
  labels_type labels_;
  labels_type winners_;  ///< Entry k: the label that the row chosen at step k had before.
};

template <class Mesh, class Tile, class Space>
SHOAL_FN auto make_row_order(const Mesh& mesh, const Tile& a, Space& space) {
  return row_order<typename Tile::value_type, Mesh, typename Tile::rows_type>(mesh, a.rows(),
                                                                              space);
}

SHOAL_FN constexpr index_t row_order_bytes(footprint f, index_t rows) { return 2 * f.column(rows); }

}  // namespace shoal::detail
