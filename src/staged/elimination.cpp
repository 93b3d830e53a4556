// The blocked forms halve their columns recursively, which puts nearly all the work in large
// products.
#include "shoal/steps/elimination.hpp"

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {
namespace {

/// About half of n, in whole panels.
index_t half(index_t n, index_t panel) { return ceil_div(ceil_div(n, panel), 2) * panel; }

void substitute_blocked(wave& w, const triangle& t, const matrices& b) {
  const bool lower = t.which == part::lower;
  const index_t n = b.rows;
  const index_t width = substitute_panel::width_for(w.type != real_type(w.type));
  if (n <= width) {
    return w.run(substitute_panel{lower ? t.entries : t.entries.reversed(),
                                  lower ? b : b.reversed(), t.unit});
  }
  const index_t h = half(n, width);
  struct range {
    index_t first, count;
  };
  const range early = lower ? range{0, h} : range{h, n - h};
  const range late = lower ? range{h, n - h} : range{0, h};
  const auto block = [&](range rows, range cols) {
    return t.entries.block(rows.first, cols.first, rows.count, cols.count);
  };
  const auto sides = [&](range rows) { return b.row_range(rows.first, rows.count); };
  substitute_blocked(w, {block(early, early), t.which, t.unit}, sides(early));
  w.multiply(sides(late), -1, block(late, early), sides(early), 1);
  substitute_blocked(w, {block(late, late), t.which, t.unit}, sides(late));
}

/// a is a tall panel whose top is on the diagonal.
void cholesky_blocked(wave& w, const matrices& a) {
  if (a.cols <= cholesky_panel::width) {
    const matrices top = a.row_range(0, a.cols);
    w.run(cholesky_panel{top, w.notes});
    return solve_in_place(w, {top.conjugate(), part::lower}, a.rows_from(a.cols).transposed());
  }
  const index_t h = half(a.cols, cholesky_panel::width);
  cholesky_blocked(w, a.col_range(0, h));
  const matrices l = a.col_range(0, h).rows_from(h);
  const matrices rest = a.cols_from(h).rows_from(h);
  w.multiply(rest, -1, l, l.row_range(0, rest.cols).adjoint(), 1);
  cholesky_blocked(w, rest);
}

/// On the GPU a panel takes the fewest lanes whose registers hold it, if any do.
void factor_panel(wave& w, const lu_panel<>& work) {
  const index_t rows_each = w.type == scalar_type::c128 ? 2 : 4;
  int lanes = warp_size;
  while (lanes < lu_panel<>::lanes && lanes * rows_each < work.a.rows) lanes *= 2;
  w.run(work, {lanes, {lanes * rows_each < work.a.rows ? 0 : lanes * rows_each}});
}

/// Factors `width` columns of a, from the diagonal entry `first` down.
void lu_blocked(wave& w, const matrices& a, const matrices& pivots, index_t first, index_t width) {
  const matrices panel = a.col_range(first, width).rows_from(first);
  if (width <= lu_panel<>::width) {
    factor_panel(w, {panel, pivots.row_range(first, width), static_cast<int>(first), w.notes});
    return w.run(swap_rows{a, pivots, first, width, width});
  }
  const index_t h = half(width, lu_panel<>::width);
  lu_blocked(w, a, pivots, first, h);
  const matrices u = panel.cols_from(h).row_range(0, h);
  solve_in_place(w, {panel.block(0, 0, h, h), part::lower, true}, u);
  w.multiply(panel.cols_from(h).rows_from(h), -1, panel.col_range(0, h).rows_from(h), u, 1);
  lu_blocked(w, a, pivots, first + h, width - h);
}

}  // namespace

void solve_in_place(wave& w, const triangle& t, const matrices& b) {
  if (b.cols == 0) return;
  if (!w.by_vendor) return substitute_blocked(w, t, b);
  const bool stored_lower = (t.which == part::lower) != t.entries.by_rows;
  // The BLAS sees a b that lies by rows as its transpose, to be divided from the right.
  const matrices sides = b.by_rows ? b.transposed() : b;
  w.on.solve(w.each(),
             {static_cast<int>(sides.rows), static_cast<int>(sides.cols), stored_lower, t.unit,
              as_blas(b.by_rows ? t.entries.transposed() : t.entries), as_blas(sides), b.by_rows});
}

void factor_cholesky(wave& w, const matrices& a) {
  if (!w.by_vendor) return cholesky_blocked(w, a);
  w.on.factor_cholesky(w.each(), a, w.notes.broke_down);
  // Not every vendor notices a pivot that is NaN.
  w.run_widened(check_diagonal{a, true, w.notes});
}

matrices factor_lu(wave& w, const matrices& a) {
  if (!w.by_vendor) {
    const matrices pivots = w.make_zeros(sizeof(int), a.rows, 1);
    lu_blocked(w, a, pivots, 0, a.cols);
    return pivots;
  }
  const matrices found = w.make_zeros(w.on.pivot_bytes(), a.rows, 1);
  const matrices pivots = w.make_unset(sizeof(int), a.rows, 1);
  w.on.factor_lu(w.each(), a, found, w.notes.broke_down);
  w.run_untyped(copy_indices{found, pivots, 1});
  w.run_widened(check_diagonal{a.row_range(0, a.cols), false, w.notes});
  return pivots;
}

}  // namespace shoal::detail::staged
