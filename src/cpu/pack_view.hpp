// Consecutive problems seen as one matrix of packs, with its loads and stores.
#pragma once

#include "cpu/pack_lanes.hpp"
#include "shoal/core/transfer.hpp"
#include "shoal/kernels/arguments.hpp"

namespace shoal::detail::host::SHOAL_ISA {

/// Lanes past `valid` repeat the last problem. R may be wider than the numbers in memory.
template <class View, class R>
struct pack_view : View {
  using value_type = pack<R>;

  index_t batch_stride;
  int valid;

  auto addresses() const {
    lane_addresses<std::remove_pointer_t<decltype(this->data())>, R> at;
    repeat<value_type::width>(
        [&](int lane) { at.lanes[lane] = this->data() + lesser(lane, valid - 1) * batch_stride; });
    return at;
  }

  friend void read(const pack_view& v, index_t offset, value_type (&value)[1]) {
    value[0] = v.addresses().gather(offset);
  }

  friend void write(const pack_view& v, index_t offset, const value_type (&value)[1]) {
    v.addresses().scatter(offset, value[0]);
  }

  /// Each lane has a row and a column of its own.
  template <class Row, class Col>
  requires is_pack<Row> || is_pack<Col>
  friend void write_entry(const pack_view& v, Row i, Col j, value_type value) {
    const auto to = v.addresses();
    repeat<value_type::width>([&](int lane) {
      to.lanes[lane][v.offset(index_in(i, lane), index_in(j, lane))] = value[lane];
    });
  }

  template <class N>
  friend auto slice_rows(const pack_view& v, index_t first, N count) {
    return v.lifted(detail::slice_rows(static_cast<const View&>(v), first, count));
  }

  friend auto transposed(const pack_view& v) {
    return v.lifted(shoal::transposed(static_cast<const View&>(v)));
  }

  template <class Other>
  pack_view<Other, R> lifted(const Other& v) const {
    return {v, batch_stride, valid};
  }
  static index_t index_in(int i, int /*lane*/) { return i; }
  static index_t index_in(value_type i, int lane) { return static_cast<index_t>(i[lane]); }
};

/// Calls `visit(offset, step, first, last, slot)` for each line of a view's lower triangle or of
/// all of it, along rows if their entries are neighbours. `slot(i)` is the tile's entry for place
/// i.
template <part Part, class View, class Tile, class Visit>
void for_each_line(const View& v, Tile& t, Visit visit) {
  static_assert(Part != part::upper);
  const int rows = static_cast<int>(index_t(v.rows()));
  const int cols = static_cast<int>(index_t(v.cols()));
  if (v.col_stride() == 1 && cols > 1) {
    for (int r = 0; r < rows; ++r) {
      visit(v.offset(r, 0), 1, 0, Part == part::lower ? r + 1 : cols,
            [&](int c) -> decltype(auto) { return t(r, c); });
    }
  } else {
    for (int c = 0; c < cols; ++c) {
      visit(v.offset(0, c), v.row_stride(), Part == part::lower ? c : 0, rows,
            [&](int r) -> decltype(auto) { return t(r, c); });
    }
  }
}

/// Small matrices of fixed size go entry by entry, as fast and with less code.
template <class View>
concept moved_by_lines = !is_fixed<typename View::rows_type>;

/// The tile may have more rows than the view.
template <part Part = part::all, class Mesh, moved_by_lines View, class R, class Tile>
void load(const Mesh& /*mesh*/, const pack_view<View, R>& v, Tile& t, in_order /*row_of*/ = {}) {
  using T = typename Tile::value_type;
  const auto from = v.addresses();
  for_each_line<Part>(v, t, [&](index_t offset, index_t step, int first, int last, auto slot) {
    from.read_line(offset, step, first, last, [&](int i, T value) { slot(i) = value; });
  });
  for_each_col_slot(t, [&](int c) {
    for (int r = 0; Part == part::lower && r < c; ++r) t(r, c) = T(0);
    for (int r = static_cast<int>(index_t(v.rows())); r < t.row_slots(); ++r) t(r, c) = T(0);
  });
}

template <class Mesh, class Tile, moved_by_lines View, class R>
void store(const Mesh& /*mesh*/, const Tile& t, const pack_view<View, R>& v) {
  const auto to = v.addresses();
  for_each_line<part::all>(v, t, [&](auto... line) { to.write_line(line...); });
}

/// Lifts an item's views to packs of R.
template <class R>
struct several_problems {
  int valid;

  template <class View>
  pack_view<View, R> operator()(View v, const operand& batch) const {
    return {v, batch.batch_stride, valid};
  }
};

}  // namespace shoal::detail::host::SHOAL_ISA
