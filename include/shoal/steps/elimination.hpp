// Steps of the blocked Cholesky, LU and triangular solves. The panels are the routines of ops/.
#pragma once

#include "shoal/ops/cholesky.hpp"
#include "shoal/ops/lu.hpp"
#include "shoal/ops/lu_solve.hpp"
#include "shoal/steps/step.hpp"

namespace shoal::detail {

struct cholesky_panel {
  static constexpr const char* name = "cholesky_panel";
  static constexpr int lanes = warp_size;
  static constexpr index_t width = 32;
  matrices a;
  ledger notes;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto square = a.of<T, at_most<width>, at_most<width>>(t.problem);
    // The input was finite, so what is not finite here comes from a pivot that was too small.
    if (run_cholesky(square_mesh<Group>(g), square, square, in_registers{}).failed()) {
      notes.broke_down[t.problem] = 1;
    }
  }
};

/// Factors the columns of a, a panel from row `first` down, and swaps its rows. It works in
/// registers if it is given a bound on the rows.
template <index_t MostRows = 0>
struct lu_panel {
  static constexpr const char* name = "lu_panel";
  static constexpr int lanes = 2 * step_block;
  static constexpr index_t width = 16;
  matrices a, pivots;
  int first;
  ledger notes;

  SHOAL_FN index_t workspace_bytes(int lanes_used, index_t scalar_bytes) const {
    return lu_bytes({lanes_used, lanes_used, scalar_bytes}, a.rows, a.cols);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto factor = [&](const auto& panel, auto space) SHOAL_INLINE_LAMBDA {
      return run_lu_factor(upright_mesh<Group>(g), panel, panel, pivots.of<int>(t.problem), first,
                           space);
    };
    verdict<bool> result;
    if constexpr (MostRows > 0) {
      result = factor(a.of<T, at_most<MostRows>, at_most<width>>(t.problem), in_registers{});
    } else {
      result = factor(a.of<T>(t.problem), t.space);
    }
    if (result.not_finite) {
      notes.overflowed[t.problem] = 1;
    } else if (result.broke_down) {
      notes.broke_down[t.problem] = 1;
    }
  }
};

/// Makes interchanges [first, first + count) in all columns of a but the `skipped` from `first` on.
struct swap_rows {
  static constexpr const char* name = "swap_rows";
  static constexpr int lanes = warp_size;
  matrices a, pivots;
  index_t first, count, skipped;

  SHOAL_FN index_t parts() const { return ceil_div(a.cols - skipped, warp_size); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto m = a.of<T>(t.problem);
    share_part(g, t, a.cols - skipped, [&](index_t outside) {
      const index_t j = outside < first ? outside : outside + skipped;
      for (index_t k = first; k < first + count; ++k) {
        const index_t other = pivots.of<int>(t.problem)(k);
        const T moved = m(k, j);
        m(k, j) = m(other, j);
        m(other, j) = moved;
      }
    });
  }
};

/// Turns interchanges into the source of each row, and refuses those that are out of range.
struct trace_rows {
  static constexpr const char* name = "trace_rows";
  static constexpr int lanes = warp_size;
  matrices pivots, sources;
  ledger notes;

  SHOAL_FN index_t parts() const { return ceil_div(pivots.rows, warp_size); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    share_part(g, t, pivots.rows, [&](index_t i) {
      const int source =
          row_before_interchanges<16>(pivots.of<int>(t.problem), static_cast<int>(i));
      if (source < 0) notes.given[t.problem] = status::invalid_argument;
      sources.of<int>(t.problem)(i) = greater(source, 0);
    });
  }
};

/// b := l^-1 b for a small lower triangle. Each lane takes a column of b, and reads l from the
/// workspace, where it is padded with zeros.
struct substitute_panel {
  static constexpr const char* name = "substitute_panel";
  static constexpr int lanes = warp_size;
  matrices l, b;
  bool unit;

  /// A complex triangle of 32 would take ten times as long to compile.
  static SHOAL_FN constexpr int width_for(bool is_complex) { return is_complex ? 16 : 32; }

  SHOAL_FN index_t parts() const { return ceil_div(b.cols, warp_size); }
  SHOAL_FN index_t workspace_bytes(int /*lanes*/, index_t scalar_bytes) const {
    return scalar_bytes * width_for(false) * width_for(false);
  }

  template <class T>
  struct padded {
    using value_type = T;
    static constexpr int width = width_for(is_complex<T>);
    T* entries;
    at_most<width> order;

    SHOAL_FN fixed<width> rows() const { return {}; }
    SHOAL_FN at_most<width> cols() const { return order; }
    SHOAL_FN int row_slots() const { return width; }
    SHOAL_FN T& operator()(int i, int j) const { return entries[i + j * width]; }
  };

  /// Unlike a plain division, this has no branch to keep the GPU from overlapping the steps.
  struct branchless_diagonal {
    template <class T>
    static SHOAL_FN T solve(T side, T diagonal) {
      return divisor<T>(diagonal)(side);
    }
  };

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    constexpr int width = padded<T>::width;
    const padded<T> triangle{static_cast<T*>(t.space.data), {l.rows}};
    const mesh<thread, 1> alone(thread{});
    in_registers space;
    auto x = make_tile<T>(alone, fixed<width>{}, fixed<1>{}, space);
    g.sync();
    share_out(g, 0, width, [&](index_t i) {
      // Through x, so that all the loads of a row are under way at once.
      const matrices row = l.block(i, 0, 1, i < l.rows ? i + 1 : 0).transposed();
      load(alone, row.of<T, at_most<width>, fixed<1>>(t.problem), x);
      for_each_slot(x, [&](int j, int /*c*/) {
        const T entry = l.conjugated ? conj(x(j, 0)) : x(j, 0);
        triangle(static_cast<int>(i), j) = unit && i == j ? T(1) : entry;
      });
    });
    g.sync();

    share_part(g, t, b.cols, [&](index_t j) {
      const auto side = b.col_range(j, 1).of<T, at_most<width>, fixed<1>>(t.problem);
      load(alone, side, x);
      substitute<part::lower, branchless_diagonal>(alone, triangle, x, space);
      store(alone, x, side);
    });
  }
};

/// `condition_estimator::advance` on a column in memory. `state` holds the bound in
/// between, and the estimate after the last probe.
struct next_probe {
  static constexpr const char* name = "next_probe";
  static constexpr int lanes = step_block;
  matrices v, column_sums, state;
  int next;

  SHOAL_FN index_t workspace_bytes(int lanes_used, index_t scalar_bytes) const {
    return footprint{lanes_used, lanes_used, scalar_bytes}.column(v.rows);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    using R = real_t<T>;
    const auto kept = state.of<double>(t.problem);
    double norm = 0;
    share_out(g, 0, v.rows,
              [&](index_t j) { norm = larger(norm, column_sums.of<double>(t.problem)(0, j)); });
    condition_estimator<R> estimator{R(g.max(norm)), next == 0 ? R(0) : R(kept(0))};

    const upright_mesh<Group> mesh(g);
    workspace space = t.space;
    auto probe = make_tile<T>(mesh, v.rows, fixed<1>{}, space);
    if (next > 0) load(mesh, v.of<T>(t.problem), probe);
    estimator.advance(mesh, probe, next);
    store(mesh, probe, v.of<T>(t.problem));
    if (g.rank() == 0) kept(0) = next == condition_probes ? estimator.estimate() : estimator.bound;
  }
};

}  // namespace shoal::detail
