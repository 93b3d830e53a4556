// The running factor of a regression: that of its weighted rows (x | y), and their number.
//
// Each column is kept in a unit of its own, a power of two that grows with the largest block seen
// so far. So one pass serves data of any range, and a column's units change no digit of a result.
// Inf and NaN that reach the factor stay in it, which is how a problem is known to have failed.
//
// The mesh is one column of lanes, so a lane holds whole rows. They come from a *source*, with
//   read(i, inside, row)   fills a `block_row` with row i, or with zeros; returns its weight
//   settle(row, weight)    applies the weight, replaces it with the factor that the row was
//                          multiplied by, and returns how many observations the row stands for
// These are apart so that all the loads of a block are under way before any is needed.
#pragma once

#include "shoal/core/elementary.hpp"
#include "shoal/ops/running_factor.hpp"

namespace shoal::detail {

/// One of a lane's rows of a block.
template <class A, class B>
struct block_row {
  using value_type = typename A::value_type;
  A& a;
  B& b;
  int slot;

  SHOAL_FN int cols() const { return static_cast<int>(index_t(a.cols())); }
  SHOAL_FN value_type& y() const { return b(slot, 0); }
  /// Calls `visit(j, entry)`, also for the slots past the last column.
  template <class Visit>
  SHOAL_FN void each_x(Visit visit) const {
    for_each_col_slot(a, [&](int c) { visit(c, a(slot, c)); });
  }
};

/// The rows of a block: in registers, as many as about 72 of them hold.
SHOAL_FN constexpr index_t regression_block_rows(int lanes, index_t n, index_t scalar_bytes) {
  if (n == unbounded) return greater(64, lanes);
  return lanes * lesser<index_t>(greater<index_t>(72 / ((n + 1) * scalar_bytes / 4), 2), 8);
}

template <class T, class Mesh, class N>
struct regression_factor {
  static_assert(Mesh::width == 1);
  using value_type = T;
  using I = ordinal_t<T>;
  using count_type = choose_t<is_pack<T>, T, index_t>;
  using One = choose_t<is_bounded<N>, fixed<1>, index_t>;
  static constexpr index_t block_rows =
      regression_block_rows(Mesh::height, capacity_of<N>, sizeof(T));

  /// A lane's part of a column may reach 2 to this power in its unit, so that units seldom grow.
  static constexpr int headroom = 5;

  running_factor<T, Mesh, N, One> scaled;
  row<I, Mesh, N> exponents;
  I y_exponent{0};
  count_type observations{0};  ///< This lane's share.
  /// The longest chain of blocks that were absorbed one after another. Rounding grows with it.
  index_t depth = 0;

  /// With no columns and no `sides` it touches no memory.
  template <class Space>
  SHOAL_FN regression_factor(const Mesh& mesh, N n, Space& space, index_t sides = 1)
      : scaled(mesh, n, make_extent<One>(sides), space), exponents(make_row<I>(mesh, n, space)) {
    clear();
  }

  SHOAL_FN N n() const { return scaled.r.cols(); }

  SHOAL_FN void clear() {
    scaled.clear();
    y_exponent = I(-limits_of<T>::max_exponent);
    for_each_col_slot(scaled.r, [&](int c) { exponents[c] = y_exponent; });
    depth = 0;
    observations = count_type(0);
  }

  SHOAL_FN void assign(const Mesh& mesh, const regression_factor& other) {
    copy(mesh, other.scaled.r, scaled.r);
    copy(mesh, other.scaled.c, scaled.c);
    scaled.rss[0] = other.scaled.rss[0];
    for_each_col_slot(scaled.r, [&](int c) { exponents[c] = other.exponents[c]; });
    y_exponent = other.y_exponent;
    observations = other.observations;
    depth = other.depth;
  }

  /// The height of the blocks that take `count` rows, at most `Most`.
  template <index_t Most = block_rows>
  static SHOAL_FN auto height_for([[maybe_unused]] index_t count) {
    if constexpr (is_bounded<N>) {
      return fixed<Most>{};
    } else {
      return lesser(Most, round_up(count, Mesh::height));
    }
  }

  /// How many of `count` rows fall in the block that starts at `first`.
  template <index_t Most = block_rows>
  static SHOAL_FN int rows_left(index_t first, index_t count) {
    return static_cast<int>(greater<index_t>(lesser(count - first, Most), 0));
  }

  /// Takes in rows [0, count) of a source. Groups that call together may differ in `count`.
  /// `watch(first, k, h)` sees each reflection, and `watch(first, a, roots)` each block of tails.
  template <index_t Most = block_rows, class Source, class Space, class Watch = ignore>
  SHOAL_FN void add(const Mesh& mesh, index_t count, const Source& source, Space space,
                    Watch watch = {}) {
    const auto height = height_for<Most>(count);
    auto a = make_tile<T>(mesh, height, n(), space);
    auto b = make_tile<T>(mesh, height, scaled.c.cols(), space);
    auto weights = make_column<T>(mesh, height, space);
    using row_type = block_row<decltype(a), decltype(b)>;
    SHOAL_ROLLED
    for (index_t first = 0; mesh.group.vote(first < count); first += Most) {
      const auto read = [&](const auto& from, index_t start, int left) SHOAL_INLINE_LAMBDA {
        SHOAL_UNROLL
        for (int r = 0; r < a.row_slots(); ++r) {
          const index_t i = start + mesh.p + index_t{r} * Mesh::height;
          weights[r] = from.read(i, mesh.row(r) < left, row_type{a, b, r});
        }
      };
      read_block<Most>(mesh, source, first, rows_left<Most>(first, count), read);
      I kept(0);
      SHOAL_UNROLL
      for (int r = 0; r < a.row_slots(); ++r) kept += source.settle(row_type{a, b, r}, weights[r]);
      observations += kept;
      absorb(mesh, a, b, space,
             [&](const pivot& k, const reflection<T>& h) { watch(first, k, h); });
      watch(first, a, weights);
      depth += first < count ? 1 : 0;
    }
  }

  /// Takes in a block of weighted rows, which it overwrites.
  template <class A, class B, class Space, class Watch = ignore>
  SHOAL_FN void absorb(const Mesh& mesh, A& a, B& b, Space space, Watch watch = {}) {
    mask_t<T> grows = outgrows(b, 0, y_exponent);
    for_each_col_slot(a, [&](int c) { grows |= outgrows(a, c, exponents[c]); });
    if (mesh.group.vote(grows)) {
      for_each_col_slot(a, [&](int c) {
        const T shrink = grow_unit(mesh, a, c, exponents[c]);
        SHOAL_UNROLL
        for (int r = 0; r <= c / Mesh::height; ++r) scaled.r(r, c) *= shrink;
      });
      grow_y_unit(mesh, b);
    }
    for_each_col_slot(a, [&](int c) { bring_to_unit(a, c, exponents[c]); });
    bring_to_unit(b, 0, y_exponent);
    scaled.absorb(mesh, a, b, space, watch);
  }

  template <class B>
  SHOAL_FN void bring_y_to_unit(const Mesh& mesh, B& b) {
    if (mesh.group.vote(outgrows(b, 0, y_exponent))) grow_y_unit(mesh, b);
    bring_to_unit(b, 0, y_exponent);
  }

  SHOAL_FN void fail() { scaled.rss[0] = not_a_number<T>(); }
  SHOAL_FN bool failed(const Mesh& mesh) const {
    const bool entries = any_not_finite(mesh, scaled.r, scaled.c);
    return mesh.group.any(entries || !is_finite(scaled.rss[0]));
  }

 private:
  /// A lone lane reads consecutive rows, so a source such as `word_rows` can give it a full block
  /// in wide words. The lanes that have rows decide together, or the warp would load in both ways.
  template <index_t Most, class Source, class Read>
  static SHOAL_FN void read_block([[maybe_unused]] const Mesh& mesh, const Source& source,
                                  index_t first, int left, Read read) {
    if constexpr (Mesh::height == 1 && is_bounded<N> && requires { source.from_word(0); }) {
      const bool wide = left == Most && source.starts_word(first);
      if (!mesh.group.vote(left > 0 && !wide) && wide)
        return read(source.from_word(first), 0, Most);
    }
    read(source, first, left);
  }

  template <class Block>
  static SHOAL_FN T size_of(const Block& block, int c) {
    return sum_slots<T, column<T, Mesh, typename Block::rows_type>>(
        0, block.row_slots(), [&](int r, T sum) { return sum + abs(block(r, c)); });
  }

  /// Whether this lane's part of a column needs a larger unit.
  template <class Block>
  static SHOAL_FN mask_t<T> outgrows(const Block& block, int c, I exponent) {
    return !(size_of(block, c) * power_of_two<T>(-exponent) < T(1 << headroom));
  }

  /// Returns what must multiply the factor's column.
  template <class Block>
  static SHOAL_FN T grow_unit(const Mesh& mesh, const Block& block, int c, I& exponent) {
    const I before = exponent;
    const mask_t<T> grows = outgrows(block, c, before);
    exponent = mesh.column_max(
        any_of(grows) ? select(grows, bounded_exponent(size_of(block, c)), before) : before);
    return power_of_two<T>(before - exponent);
  }

  template <class B>
  SHOAL_FN void grow_y_unit(const Mesh& mesh, const B& b) {
    const T shrink = grow_unit(mesh, b, 0, y_exponent);
    for_each_slot(scaled.c, [&](int r, int c) { scaled.c(r, c) *= shrink; });
    scaled.rss[0] *= shrink * shrink;
  }

  template <class Block>
  static SHOAL_FN void bring_to_unit(Block& block, int c, I exponent) {
    const T factor = power_of_two<T>(-exponent);
    SHOAL_UNROLL
    for (int r = 0; r < block.row_slots(); ++r) block(r, c) *= factor;
  }
};

template <class T, class Mesh, class N, class Space>
SHOAL_FN auto make_regression_factor(const Mesh& mesh, N n, Space& space) {
  return regression_factor<T, Mesh, stored_t<Space, N>>(mesh, n, space);
}

SHOAL_FN constexpr index_t regression_factor_bytes(footprint f, index_t n) {
  return running_factor_bytes(f, n, 1) + f.row(n);
}

/// What `add` takes.
SHOAL_FN constexpr index_t regression_block_bytes(footprint f, index_t n) {
  const index_t height = regression_block_rows(f.height, unbounded, f.scalar_bytes);
  return f.tile(height, n) + 3 * f.column(height);
}

}  // namespace shoal::detail
