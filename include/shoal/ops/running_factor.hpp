// The running R factor of a least-squares problem (LAPACK: tpqrt2).
//
// For the rows (a | b) absorbed so far, Q^H (a | b) = (r | c; 0 | e) with r upper triangular. Only
// r, c and the squared column norms of e are kept, so any number of rows passes through in blocks.
#pragma once

#include "shoal/core/transfer.hpp"
#include "shoal/ops/householder.hpp"
#include "shoal/ops/reflection_sweeps.hpp"

namespace shoal::detail {

/// Whether the rows may be too many for one float factor.
template <class T, class Rows>
inline constexpr bool merges_in_double = same<precision_t<T>, float> &&
                                         (capacity_of<Rows> > float_segment_rows);

template <class T, class Mesh, class N, class K>
struct running_factor {
  using value_type = T;

  tile<T, Mesh, N, N> r;
  tile<T, Mesh, N, K> c;
  row<real_t<T>, Mesh, K> rss;  ///< This lane's share: the total is its `column_sum`.

  template <class Space>
  SHOAL_FN running_factor(const Mesh& mesh, N n, K k, Space& space)
      : r(mesh, n, n, space), c(mesh, n, k, space), rss(make_row<real_t<T>>(mesh, k, space)) {
    clear();
  }

  SHOAL_FN void clear() {
    set_zero(r);
    set_zero(c);
    for_each_col_slot(c, [&](int j) { rss[j] = real_t<T>(0); });
  }

  /// Takes in a block of rows, and leaves the tails of its reflections in a. `watch(k, h)` sees
  /// the rest of each.
  template <class A, class B, class Space, class Watch = ignore>
  SHOAL_FN void absorb(const Mesh& mesh, A& a, B& b, Space space, Watch watch = {}) {
    if constexpr (is_pack<T>) {
      reflect_by_sweeps(mesh, r, c, a, b, space, watch);
    } else {
      auto tail = make_column<T>(mesh, a.rows(), space);
      for_each_pivot<direction::forward>(mesh, r.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
        mesh.share_column(a, k, 0, a.row_slots(), tail);
        const auto alpha = mesh.from_owner(real(r(k.row_slot, k.col_slot)), k);
        const auto h = make_reflection(mesh, alpha, tail, 0, a.row_slots());
        watch(k, h);
        reflect<columns::after_pivot>(mesh, k, h, tail, 0, r, a);
        reflect<columns::all>(mesh, k, h, tail, 0, c, b);
        r(k.row_slot, k.col_slot) = select(mesh.owns(k), T(h.beta), r(k.row_slot, k.col_slot));
      });
    }
    add_residuals(b);
  }

  template <class B>
  SHOAL_FN void add_residuals(const B& b) {
    for_each_slot(b, [&](int i, int j) { rss[j] = add_square(b(i, j), rss[j]); });
  }

  /// Takes in the rows that another factor stands for.
  template <class Other, class Space>
  SHOAL_FN void merge(const Mesh& mesh, const Other& other, Space space) {
    auto a = make_tile<T>(mesh, r.rows(), r.cols(), space);
    auto b = make_tile<T>(mesh, c.rows(), c.cols(), space);
    copy(mesh, other.r, a);
    copy(mesh, other.c, b);
    absorb(mesh, a, b, space);
    for_each_col_slot(c, [&](int j) { rss[j] = rss[j] + real_t<T>(other.rss[j]); });
  }
};

template <class T, class Mesh, class N, class K, class Space>
SHOAL_FN auto make_running_factor(const Mesh& mesh, N n, K k, Space& space) {
  return running_factor<T, Mesh, stored_t<Space, N>, stored_t<Space, K>>(mesh, n, k, space);
}

/// An empty factor of the precision that the rows of a and b call for.
template <class Mesh, class A, class B, class Space>
SHOAL_FN auto make_factor_for(const Mesh& mesh, const A& a, const B& b, Space& space) {
  using T = typename A::value_type;
  using Kept = choose_t<merges_in_double<T, typename A::rows_type>, widened_t<T>, T>;
  return make_running_factor<Kept>(mesh, a.cols(), b.cols(), space);
}

/// Loads a block of the rows (a | b), in whichever order is the quickest to read.
template <class Mesh, class A, class B, class ABlock, class BBlock>
SHOAL_FN void load_in_any_order(const Mesh& mesh, const A& a, const B& b, ABlock& a_block,
                                BBlock& b_block) {
  constexpr int run = row_run_length<Mesh, A, typename ABlock::rows_type>();
  if constexpr (run > 1) {
    if (a.rows() == a_block.rows()) {
      load_row_runs<run>(mesh, a, a_block);
      return load_row_runs<run>(mesh, b, b_block);
    }
  }
  load(mesh, a, a_block);
  load(mesh, b, b_block);
}

/// Streams every row of two views through a factor, `height` at a time. `adjust(a_block, b_block)`
/// sees each block first.
template <class Mesh, class Factor, class A, class B, class Height, class Adjust, class Space>
SHOAL_FN void absorb_rows(const Mesh& mesh, Factor& factor, const A& a, const B& b, Height height,
                          Adjust adjust, Space space) {
  using T = typename A::value_type;
  if constexpr (same<T, typename Factor::value_type>) {
    auto a_block = make_tile<T>(mesh, height, a.cols(), space);
    auto b_block = make_tile<T>(mesh, height, b.cols(), space);
    const auto take = [&](const auto& a_rows, const auto& b_rows) {
      load_in_any_order(mesh, a_rows, b_rows, a_block, b_block);
      adjust(a_block, b_block);
      factor.absorb(mesh, a_block, b_block, space);
    };
    if constexpr (is_fixed<Height> && capacity_of<typename A::rows_type> <= capacity_of<Height>) {
      take(a, b);
    } else {
      SHOAL_ROLLED
      for (index_t first = 0; first < a.rows(); first += height) {
        const index_t count = lesser<index_t>(height, a.rows() - first);
        take(slice_rows(a, first, count), slice_rows(b, first, count));
      }
    }
  } else {
    SHOAL_ROLLED
    for (index_t first = 0; first < a.rows(); first += float_segment_rows) {
      const auto count = smaller(a.rows() - first, fixed<float_segment_rows>{});
      Space rest = space;
      auto segment = make_running_factor<T>(mesh, a.cols(), b.cols(), rest);
      absorb_rows(mesh, segment, slice_rows(a, first, count), slice_rows(b, first, count), height,
                  adjust, rest);
      factor.merge(mesh, segment, rest);
    }
  }
}

SHOAL_FN constexpr index_t running_factor_bytes(footprint f, index_t n, index_t k) {
  return f.tile(n, n) + f.tile(n, k) + f.row(k);
}

/// What `absorb_rows` takes. `kept` describes the factor's scalars, `f` the views'.
SHOAL_FN constexpr index_t absorb_rows_bytes(footprint f, footprint kept, index_t height, index_t n,
                                             index_t k) {
  const index_t blocks = f.tile(height, n) + f.tile(height, k) + f.column(height);
  if (kept.scalar_bytes == f.scalar_bytes) return blocks;
  const index_t merging = kept.tile(n, n) + kept.tile(n, k) + kept.column(n);
  return running_factor_bytes(f, n, k) + greater(blocks, merging);
}

}  // namespace shoal::detail
