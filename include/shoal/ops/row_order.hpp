// Partial pivoting without moving rows. Each row carries a label, position * P + p, which so names
// its lane too. Once a row has been a pivot its position is final, and its label is made negative.
#pragma once

#include "shoal/core/ordering.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::detail {

enum class pivot_rule {
  /// The largest entry; among equals, the first after LAPACK's interchanges.
  lapack,
  /// In registers, an entry that is the largest but for its last few bits. They make room for the
  /// label, so that one search across the lanes does the work of two.
  nearly_largest,
};

/// The row that stands at one position: its lane in each column of the mesh, and its slot there.
struct labelled_row {
  int position, lane, slot;
};

template <pivot_rule Rule, class T, class Mesh, class Rows>
class row_order {
  using I = ordinal_t<T>;
  using Key = decltype(magnitude_key(T{}));
  using labels_type = column<I, Mesh, Rows>;
  static constexpr int P = Mesh::height;
  /// Registers cannot be indexed at run time, and each problem of a pack has its own order.
  static constexpr bool indexable = !labels_type::bounded && same<I, int>;
  static constexpr bool nearly =
      Rule == pivot_rule::nearly_largest && labels_type::bounded && same<I, int>;
  /// Above any label, and exact in the floats that a pack keeps its labels in.
  static constexpr int span = same<I, int> ? 1 << 30 : 1 << 22;

 public:
  /// Of `read_all`. In registers it counts from column 0, and the compiler drops what is not used.
  static constexpr step_loops loops =
      on_device && labels_type::bounded && P <= warp_size ? step_loops::stay : step_loops::vary;

  template <class Space>
  SHOAL_FN row_order(const Mesh& mesh, Rows rows, Space& space)
      : mesh_(mesh),
        rows_(rows),
        labels_(make_column<I>(mesh, rows, space)),
        winners_(make_column<I>(mesh, rows, space)) {
    SHOAL_UNROLL
    for (int r = 0; r < slots(); ++r) {
      labels_[r] =
          mesh.row(r) < rows ? I(nearly ? mesh.row(r) : mesh.row(r) * P + mesh.p) : I(-span - P);
      winners_[r] = labels_[r];
    }
  }

  /// Where slot r ends up, or -1 if it is past the edge.
  SHOAL_FN int position(int r) const {
    return (labels_[r] < 0 ? labels_[r] + span : labels_[r]) / P;
  }
  /// Under LAPACK's rule, the position that step `mesh.row(r)` took its pivot from.
  SHOAL_FN int interchange(int r) const { return winners_[r] / P; }

  SHOAL_FN auto is(int r, const labelled_row& row) const {
    return labels_[r] == final_label(row.position);
  }
  /// Whether slot r is strictly inside a triangle, in the column of the row's diagonal entry.
  template <part Triangle>
  SHOAL_FN auto inside(int r, const labelled_row& row) const {
    if constexpr (Triangle == part::lower) {
      return labels_[r] > final_label(row.position);
    } else {
      return labels_[r] < final_label(row.position);
    }
  }

  /// Brings to position k one of the remaining rows, by their entries of `column`.
  template <class Column>
  SHOAL_FN labelled_row choose(const pivot& k, const Column& column) {
    I winner;
    if constexpr (nearly) {
      winner = nearly_largest(column);
    } else {
      winner = first_largest(column);
    }
    const int position = Mesh::index_of(k);
    const I displaced(position * P + mesh_.p);
    const I vacated = winner + I(mesh_.p - lane_of(winner));
    SHOAL_UNROLL
    for (int r = 0; r < slots(); ++r) {
      const I other = nearly ? labels_[r] : select(labels_[r] == displaced, vacated, labels_[r]);
      labels_[r] = select(labels_[r] == winner, final_label(position), other);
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
    return mesh_.from_row(pick(row, get), row.lane);
  }

  /// Calls `use(c, entry)` with the row's entry in each column slot of a tile, from `first` on.
  template <class Tile, class Use>
  SHOAL_FN void read_all(const labelled_row& row, const Tile& t, int first, Use use) const {
    const auto entry = [&](int c) SHOAL_INLINE_LAMBDA {
      return pick(row, [&](int r) { return t(r, c); });
    };
    mesh_.template each_from_row<loops>(row.lane, first, t.col_slots(), entry, use);
  }

 private:
  SHOAL_FN int slots() const { return slot_count<P>(rows_); }
  static SHOAL_FN I final_label(int position) { return I(position * P - span); }

  static SHOAL_FN int lane_of([[maybe_unused]] I label) {
    if constexpr (P > 1) {
      return label & (P - 1);
    } else {
      return 0;
    }
  }

  template <class Value>
  SHOAL_FN auto largest_of(Value value) const {
    auto largest = value(0);
    SHOAL_UNROLL
    for (int r = 1; r < slots(); ++r) largest = larger(largest, value(r));
    return mesh_.column_max(largest);
  }

  template <class Column>
  SHOAL_FN I first_largest(const Column& column) const {
    const auto key = [&](int r) {
      return select(labels_[r] < I(0), Key(-1), magnitude_key(column[r]));
    };
    const Key largest = largest_of(key);
    return -largest_of([&](int r) { return select(key(r) == largest, -labels_[r], I(-span)); });
  }

  template <class Column>
  SHOAL_FN I nearly_largest(const Column& column) const {
    // Under this rule a label is just the row's number until it is final; then the key is negative.
    constexpr int label_bits = 2 * floor_pow2(greater<int>(slot_count<P>(Rows{}) * P - 1, 1)) - 1;
    const auto key = [&](int r) {
      return (magnitude_key(column[r]) & ~Key{label_bits}) | labels_[r];
    };
    return static_cast<int>(largest_of(key)) & label_bits;
  }

  template <class Get>
  SHOAL_FN T pick(const labelled_row& row, Get get) const {
    T value = get(indexable ? row.slot : 0);
    if constexpr (!indexable) {
      SHOAL_UNROLL
      for (int r = 1; r < slots(); ++r) value = select(is(r, row), get(r), value);
    }
    return value;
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

template <pivot_rule Rule, class Mesh, class Tile, class Space>
SHOAL_FN auto make_row_order(const Mesh& mesh, const Tile& a, Space& space) {
  return row_order<Rule, typename Tile::value_type, Mesh, typename Tile::rows_type>(mesh, a.rows(),
                                                                                    space);
}

SHOAL_FN constexpr index_t row_order_bytes(footprint f, index_t rows) { return 2 * f.column(rows); }

}  // namespace shoal::detail
