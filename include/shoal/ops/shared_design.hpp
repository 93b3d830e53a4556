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

  /// Takes a response's rows into an empty factor. If the response lacks a row that the design
  /// keeps, it returns false and leaves the factor empty.
  template <class Mesh, class Held, class Space>
  SHOAL_FN bool replay(const Mesh& mesh, Factor& factor, index_t count,
                       const table_rows<Held>& rows, Space space) const {
    auto b = make_tile<T>(mesh, Factor::height_for(count), factor.scaled.c.cols(), space);
    auto tail = make_column<T>(mesh, b.rows(), space);
    bool whole = true;
    SHOAL_ROLLED
    for (index_t first = 0; mesh.group.vote(first < count && whole); first += height) {
      // A team with no rows here goes through the first block with zeros, which changes nothing.
      const int left = Factor::rows_left(first, count);
      const block from = block_at(left > 0 ? first : 0);
      for_each_slot(b, [&](int r, int c) {
        const index_t i = first + mesh.p + index_t{r} * Mesh::height;
        b(r, c) = mesh.row(r) < left ? T(rows.y[rows.place(i)]) : T(0);
        tail[r] = mesh.row(r) < left ? from.root(mesh.row(r)) : T(0);
      });
      bool gap = false;
      int kept = 0;
      for_each_slot(b, [&](int r, int c) {
        gap |= tail[r] != T(0) && b(r, c) != b(r, c);
        kept += tail[r] != T(0) ? 1 : 0;
        b(r, c) = tail[r] != T(0) ? b(r, c) * tail[r] : T(0);
      });
      whole = !mesh.group.any(gap || !whole);
      if (!mesh.group.vote(left > 0 && whole)) break;

      factor.observations += kept;
      factor.bring_y_to_unit(mesh, b);
      for_each_pivot<direction::forward>(mesh, factor.n(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
        const int j = k.col_slot;
        for_each_slot(b, [&](int r, int /*c*/) { tail[r] = from.entry(mesh.row(r), j); });
        const reflection<T> h{from.head(j), left > 0 ? from.weight(j) : T(0), T(0)};
        reflect<columns::all>(mesh, k, h, tail, 0, factor.scaled.c, b);
      });
      factor.scaled.add_residuals(b);
    }
    if (!whole) factor.clear();
    if (!whole || count == 0) return whole;
    for_each_slot(factor.scaled.r, [&](int r, int c) {
      if (mesh.row(r) <= c) factor.scaled.r(r, c) = data_[c * (n_ + 1) + mesh.row(r)];
      factor.exponents[c] = static_cast<int>(data_[c * (n_ + 1) + n_]);
    });
    return true;
  }

 private:
  struct block {
    T* data;
    index_t n;

    SHOAL_FN T& entry(index_t i, index_t j) const { return data[j * height + i]; }
    SHOAL_FN T& root(index_t i) const { return entry(i, n); }
    SHOAL_FN T& head(index_t j) const { return entry(2 * j, n + 1); }
    SHOAL_FN T& weight(index_t j) const { return entry(2 * j + 1, n + 1); }
  };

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
      to.block_at(first).head(k.col_slot) = h.head;
      to.block_at(first).weight(k.col_slot) = h.weight;
    }
    template <class Block, class Roots>
    SHOAL_FN void operator()(index_t first, const Block& tails, const Roots& roots) const {
      if (first >= count || !mesh.stores()) return;
      const block kept = to.block_at(first);
      for_each_slot(tails, [&](int r, int c) { kept.entry(mesh.row(r), c) = tails(r, c); });
      SHOAL_UNROLL
      for (int r = 0; r < tails.row_slots(); ++r) kept.root(mesh.row(r)) = roots[r];
    }
  };

  /// The block that starts at row `first`.
  SHOAL_FN block block_at(index_t first) const {
    return {data_ + recording_size(first, n_, height), n_};
  }

  T* data_;
  index_t n_;
};

}  // namespace shoal::detail
