// One factorisation of a design, replayed on each response that has nothing missing.
//
// The recording is what a regression factor does to the design's rows: for each block the tails of
// the reflections, the rows' multipliers, and the reflections' heads and weights; and at the end
// the factor itself. A replay costs 4 m n operations where a factorisation costs 2 m n^2.
#pragma once

#include "shoal/ops/regression_rows.hpp"

namespace shoal::detail {

/// The scalars that the recording of that many rows takes.
SHOAL_FN constexpr index_t recording_size(index_t rows, index_t n, index_t block_rows) {
  return n * (n + 1) + ceil_div(rows, block_rows) * ((n + 1) * block_rows + 2 * n);
}

template <class Factor>
class design_recording {
  using T = typename Factor::value_type;
  static constexpr index_t height = Factor::block_rows;

 public:
  SHOAL_FN design_recording(void* data, index_t n) : data_(static_cast<T*>(data)), n_(n) {}

  /// Leaves the design's factor in the empty one that it is given.
  template <class Mesh, class Held, class Space>
  SHOAL_FN void record(const Mesh& mesh, Factor& factor, index_t count,
                       const table_rows<Held>& rows, Space space) const {
    factor.add(mesh, count, without_y<Held>{rows}, space, recorder<Mesh>{*this, mesh, count});
    if (!mesh.stores()) return;
    for_each_slot(factor.scaled.r, [&](int r, int c) {
      if (mesh.row(r) < n_) data_[c * (n_ + 1) + mesh.row(r)] = factor.scaled.r(r, c);
      if (mesh.row(r) == 0) data_[c * (n_ + 1) + n_] = T(factor.exponents[c]);
    });
  }

  /// Whether the response is there in every row that the design keeps.
  template <class Mesh, class Held>
  SHOAL_FN bool covers(const Mesh& mesh, index_t count, const table_rows<Held>& rows) const {
    bool gap = false;
    SHOAL_ROLLED
    for (index_t first = 0; mesh.group.vote(first < count && !gap); first += height) {
      for (index_t i = mesh.p; i < height && first + i < count; i += Mesh::height) {
        const Held y = rows.y[rows.place(first + i)];
        gap = gap || (y != y && root(first, i) != T(0));
      }
      gap = mesh.group.any(gap);
    }
    return !gap;
  }

  /// Takes a response's rows into an empty factor. With no rows it leaves that empty.
  template <class Mesh, class Held, class Space>
  SHOAL_FN void replay(const Mesh& mesh, Factor& factor, index_t count,
                       const table_rows<Held>& rows, Space space) const {
    auto b = make_tile<T>(mesh, Factor::height_for(count), factor.scaled.c.cols(), space);
    auto tail = make_column<T>(mesh, b.rows(), space);
    SHOAL_ROLLED
    for (index_t first = 0; mesh.group.vote(first < count); first += height) {
      const bool active = first < count;
      for_each_slot(b, [&](int r, int c) {
        const T multiplier = active ? root(first, mesh.row(r)) : T(0);
        const bool kept = multiplier != T(0);
        b(r, c) = kept ? T(rows.y[rows.place(first + mesh.row(r))]) * multiplier : T(0);
        factor.observations += kept ? 1 : 0;
      });
      factor.bring_y_to_unit(mesh, b);
      for_each_pivot<direction::forward>(mesh, factor.n(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
        const int j = k.col_slot;
        for_each_slot(
            b, [&](int r, int /*c*/) { tail[r] = active ? entry(first, mesh.row(r), j) : T(0); });
        const reflection<T> h{active ? head(first, j) : T(0), active ? weight(first, j) : T(0),
                              T(0)};
        reflect<columns::all>(mesh, k, h, tail, 0, factor.scaled.c, b);
      });
      factor.scaled.add_residuals(b);
      factor.depth += active ? 1 : 0;
    }
    if (count == 0) return;
    for_each_slot(factor.scaled.r, [&](int r, int c) {
      if (mesh.row(r) < n_) factor.scaled.r(r, c) = data_[c * (n_ + 1) + mesh.row(r)];
      factor.exponents[c] = static_cast<int>(data_[c * (n_ + 1) + n_]);
    });
  }

 private:
  template <class Held>
  struct without_y : table_rows<Held> {
    template <class Row>
    SHOAL_FN T read(index_t i, bool inside, const Row& row) const {
      const T weight = table_rows<Held>::read(i, inside, row);
      row.y() = T(0);
      return weight;
    }
  };

  template <class Mesh>
  struct recorder {
    const design_recording& to;
    const Mesh& mesh;
    index_t count;

    SHOAL_FN void operator()(index_t first, const pivot& k, const reflection<T>& h) const {
      if (first >= count || mesh.p != 0 || !mesh.stores()) return;
      to.head(first, k.col_slot) = h.head;
      to.weight(first, k.col_slot) = h.weight;
    }
    template <class Block, class Roots>
    SHOAL_FN void operator()(index_t first, const Block& tails, const Roots& roots) const {
      if (first >= count || !mesh.stores()) return;
      for_each_slot(tails, [&](int r, int c) { to.entry(first, mesh.row(r), c) = tails(r, c); });
      SHOAL_UNROLL
      for (int r = 0; r < tails.row_slots(); ++r) to.root(first, mesh.row(r)) = roots[r];
    }
  };

  /// Of the block that starts at row `first`.
  SHOAL_FN T& entry(index_t first, index_t i, index_t j) const {
    return data_[recording_size(first, n_, height) + j * height + i];
  }
  SHOAL_FN T& root(index_t first, index_t i) const { return entry(first, i, n_); }
  SHOAL_FN T& head(index_t first, index_t j) const { return entry(first, 2 * j, n_ + 1); }
  SHOAL_FN T& weight(index_t first, index_t j) const { return entry(first, 2 * j + 1, n_ + 1); }

  T* data_;
  index_t n_;
};

}  // namespace shoal::detail
