// The step that spreads one very tall least-squares problem over many groups.
//
// Each segment of rows (a | b) is replaced by its running factor, (r | c; 0 | sqrt(rss)), in double
// precision. The stack of these has the singular values, solution and residual of the original.
#pragma once

#include "shoal/ops/lstsq.hpp"
#include "shoal/steps/step.hpp"

namespace shoal::detail {

/// It works in registers if it is given the numbers of columns and of right-hand sides.
template <index_t Cols = 0, index_t Sides = 0>
struct compress_rows {
  using N = choose_t<Cols == 0, index_t, fixed<Cols>>;
  using K = choose_t<Cols == 0, index_t, fixed<Sides>>;
  static constexpr const char* name = "compress_rows";
  static constexpr int lanes = warp_size;
  static constexpr bool is_heavy = true;
  static constexpr index_t segment = float_segment_rows;
  matrices a, b;
  matrices stack;  ///< Zeros, n + 1 rows for each segment.

  SHOAL_FN index_t parts() const { return ceil_div(a.rows, segment); }
  SHOAL_FN index_t workspace_bytes(int /*lanes*/, index_t scalar_bytes) const {
    const footprint wide{1, 1, 2 * scalar_bytes};
    return running_factor_bytes(wide, a.cols, b.cols) + 3 * wide.row(b.cols) +
           absorb_rows_bytes(wide, wide, greater(workspace_block_rows(1, segment), a.cols), a.cols,
                             b.cols);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if constexpr (is_fixed<N>) {
      constexpr int height = Cols + Sides <= 12 ? warp_size : 8;
      compress<T>(mesh<Group, height>(g), t, in_registers{});
    } else {
      compress<T>(tall_mesh<Group>(g), t, t.space);
    }
  }

 private:
  template <class T, class Mesh, class Space>
  SHOAL_FN void compress(const Mesh& mesh, const task& t, Space space) const {
    using R = real_t<T>;
    const index_t first = t.part * segment;
    const index_t count = lesser(index_t{segment}, a.rows - first);
    const auto a_rows =
        a.row_range(first, count).template of<const T, at_most<segment>, N>(t.problem);
    const auto b_rows =
        b.row_range(first, count).template of<const T, at_most<segment>, K>(t.problem);
    auto factor = make_running_factor<T>(mesh, a_rows.cols(), b_rows.cols(), space);
    side_sizes<T, Mesh, K> b_sizes(mesh, b_rows.cols(), space);
    system_scale<Mesh, K> scale(mesh, b_rows.cols(), space);

    // Most data are in range as they are, and so are read only once.
    SHOAL_ROLLED
    for (int attempt = 0; attempt < 2; ++attempt) {
      const auto adjust = [&](auto& a_block, auto& b_block) {
        scale.apply(a_block, b_block);
        b_sizes.add(b_block);
      };
      absorb_rows(mesh, factor, a_rows, b_rows, block_rows<Mesh>(a_rows, b_rows, space), adjust,
                  space);

      // What counts as zero in a reflection must be below the least cut-off.
      const R small(limits_of<T>::small);
      const R relative = sum_of_squares(mesh, factor.r) * small * small;
      const bool sides_sound = b_sizes.need_no_scaling(mesh);
      const bool sound = sides_sound && relative > R(256 * limits_of<T>::tiny) && relative < R(1);
      if (attempt == 1 || !mesh.group.any(!sound)) break;
      scale.measure(mesh, a_rows, b_rows);
      factor.clear();
    }

    const index_t n = a.cols;
    const matrices mine = stack.row_range(t.part * (n + 1), n + 1).from_problem(t.problem);
    const auto put = [&](const auto& from, const matrices& to, auto exponent) {
      Space rest = space;
      auto wide = make_tile<widened_t<T>>(mesh, from.rows(), from.cols(), rest);
      copy(mesh, from, wide);
      scale_up(wide, exponent);
      poison(wide, scale.not_finite);
      store(mesh, wide, to.of<widened_t<T>>(0));
    };
    put(factor.r, mine.block(0, 0, n, n), [&](int /*c*/) { return scale.matrix; });
    put(factor.c, mine.block(0, n, n, b.cols), [&](int c) { return scale.sides[c]; });
    for_each_col_slot(factor.c, [&](int c) {
      const double length =
          times_pow2(sqrt(double(mesh.column_sum(factor.rss[c]))), scale.sides[c]);
      if (mesh.p == 0 && mesh.col(c) < b.cols)
        mine.of<widened_t<T>>(0)(n, n + mesh.col(c)) = length;
    });
  }
};

}  // namespace shoal::detail
