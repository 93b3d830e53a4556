// Cholesky, LU and the solves of square systems.
#include <algorithm>

#include "shoal/steps/elimination.hpp"
#include "staged/factorisations.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {
namespace {

/// A matrix as a product of triangles, after the interchanges in `pivots` if there are any.
struct factors {
  std::vector<triangle> triangles;
  matrices pivots = {};

  void apply_inverse(wave& w, const matrices& b, bool adjoint = false) const {
    for (std::size_t i = 0; i < triangles.size(); ++i) {
      solve_in_place(w, adjoint ? triangles[triangles.size() - 1 - i].adjoint() : triangles[i], b);
    }
  }
};

part part_read(routine what) {
  if (what == routine::solve_upper) return part::upper;
  return what == routine::lu_factor || what == routine::solve || what == routine::lu_solve
             ? part::all
             : part::lower;
}

factors factor(wave& w, const matrices& a) {
  const routine what = w.whole.what;
  matrices pivots = w.indices;
  if (what == routine::cholesky || what == routine::solve_spd) {
    factor_cholesky(w, a);
  } else if (w.whole.factors_by_lu()) {
    pivots = factor_lu(w, a);
  } else {
    w.run_widened(check_diagonal{a, false, w.notes});
  }

  const triangle read{a, part_read(what)};
  if (read.which == part::all) return {{{a, part::lower, true}, {a, part::upper}}, pivots};
  if (what == routine::solve_lower || what == routine::solve_upper) return {{read}};
  return {{read, read.adjoint()}};
}

/// The interchanges do not change the norm of the inverse, so they are left out.
matrices estimate_condition(wave& w, const factors& f, const matrices& column_sums, order layout) {
  const matrices v = w.make(column_sums.cols, 1, layout);
  const matrices state = w.make_zeros(sizeof(double), 1, 1);
  for (int probe = 0; probe <= condition_probes; ++probe) {
    w.run(next_probe{v, column_sums, state, probe});
    if (probe < condition_probes) f.apply_inverse(w, v, probe_takes_adjoint(probe));
  }
  return state;
}

}  // namespace

void run_square(wave& w) {
  const routine what = w.whole.what;
  const bool hermitian = what == routine::cholesky || what == routine::solve_spd;
  // Swapping rows is cheap when they are contiguous; Cholesky's panels read columns.
  const bool by_rows = !w.by_vendor && !hermitian && (w.whole.factors_by_lu() || w.a.by_rows);
  const order layout = by_rows ? order::by_rows : order::by_cols;
  const index_t n = w.a.rows;

  const matrices a = w.make(n, n, layout);
  using diagonal = copy_entries::diagonal;
  w.take_in({.from = w.a,
             .to = a,
             .kept = part_read(what),
             .middle = hermitian ? diagonal::real : diagonal::as_is});
  matrices column_sums;
  if (w.whole.args.estimates)
    column_sums = w.column_sums({.from = a, .squares = false, .hermitian = hermitian});
  const factors f = factor(w, a);

  copy_entries result{.from = a, .to = w.x, .kept = part_read(what)};
  if (what == routine::lu_factor) {
    w.run_untyped(copy_indices{f.pivots, w.indices});
  } else if (what != routine::cholesky) {
    copy_entries sides{.from = w.b, .to = w.make(n, w.b.cols, layout)};
    if (f.pivots.rows > 0) {
      sides.source_rows = w.make_zeros(sizeof(int), n, 1);
      w.run_untyped(trace_rows{f.pivots, sides.source_rows, w.notes});
    }
    w.take_in(sides);
    f.apply_inverse(w, sides.to);
    result = {.from = sides.to, .to = w.x};
  }
  w.check(result);
  if (w.whole.args.estimates)
    w.deliver_reals({.from = estimate_condition(w, f, column_sums, layout), .to = w.y});
  w.deliver(result);
}

}  // namespace shoal::detail::staged
