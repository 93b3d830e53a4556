// Cholesky, LU and the solves of square systems.
#include <cstdint>
#include <limits>
#include <optional>

#include "shoal/steps/elimination.hpp"
#include "shoal/steps/joined.hpp"
#include "shoal/steps/toolbox.hpp"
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

bool is_hermitian(routine what) { return what == routine::cholesky || what == routine::solve_spd; }

/// These routes have no LDL. They unfold an indefinite matrix, and take LU.
bool takes_lu(const job& work) { return work.factors_by_lu() || work.is_indefinite(); }

/// The part of a working copy that holds the matrix.
part part_held(const job& work) {
  if (work.what == routine::solve_upper) return part::upper;
  return takes_lu(work) || work.what == routine::lu_solve ? part::all : part::lower;
}

factors factor(wave& w, const matrices& a) {
  const routine what = w.whole.what;
  matrices pivots = w.indices;
  if (is_hermitian(what)) {
    factor_cholesky(w, a);
  } else if (takes_lu(w.whole)) {
    pivots = factor_lu(w, a);
  } else {
    w.run_widened(check_diagonal{a, false, w.notes});
  }

  const triangle read{a, part_held(w.whole)};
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

/// Whether the BLAS can read the caller's matrices, which are not to be factored, where they are.
bool can_borrow(const wave& w, order sides) {
  const matrices& a = w.a;
  const index_t leading = a.by_rows ? a.row_stride : a.col_stride;
  // It conjugates only what it also transposes.
  const bool conjugable = w.type == real_type(w.type) || a.by_rows == (sides == order::by_rows);
  return !is_hermitian(w.whole.what) && !takes_lu(w.whole) && conjugable &&
         (a.by_rows ? a.col_stride : a.row_stride) == 1 && leading >= a.rows &&
         leading <= std::numeric_limits<int>::max() && a.batch_stride >= 0 &&
         reinterpret_cast<std::uintptr_t>(a.data) % a.element_bytes == 0;
}

/// Swapping rows is cheap when they are contiguous.
order factor_order(const wave& w, order sides) {
  return !w.by_vendor && takes_lu(w.whole) ? order::by_rows : sides;
}

/// The matrices to work on, after a look for Inf and NaN.
matrices take_matrices(wave& w, order sides) {
  const part kept = part_held(w.whole);
  if (can_borrow(w, sides)) {
    w.copy({.from = w.a, .to = w.a, .kept = kept}, copy_entries::purpose::screen);
    return w.a;
  }
  const matrices a = w.make(w.a.rows, w.a.rows, factor_order(w, sides));
  copy_entries entries{.from = w.a, .to = a, .kept = kept};
  if (w.whole.what == routine::solve_symmetric) entries.unfold = symmetry::symmetric;
  if (w.whole.what == routine::solve_hermitian) entries.unfold = symmetry::hermitian;
  if (is_hermitian(w.whole.what) || entries.unfold == symmetry::hermitian) {
    entries.middle = copy_entries::diagonal::real;
  }
  w.take_in(entries);
  return a;
}

}  // namespace

void run_determinant(wave& w) {
  const matrices a = take_matrices(w, order::by_cols);
  const matrices pivots = factor_lu(w, a);
  w.run(multiply_pivots{a, pivots, w.x, w.y, w.notes, w.by_vendor});
}

bool is_bound_by_launches(const wave& w) {
  return w.whole.what == routine::solve_spd && w.by_gpu_vendor() && !w.whole.shares_matrix() &&
         !w.whole.args.estimates && w.b.rows <= 2048 && w.b.cols <= 8;
}

void run_spd_in_few_launches(wave& w, const record_statuses& record) {
  constexpr auto taking_in = copy_entries::purpose::take_in;
  const triangle l{w.make(w.a.rows, w.a.rows), part::lower};
  const matrices sides = w.make(w.b.rows, w.b.cols);
  w.run_widened(copy_both{{.from = w.a,
                           .to = l.entries,
                           .why = taking_in,
                           .kept = part::lower,
                           .middle = copy_entries::diagonal::real,
                           .notes = w.notes},
                          {.from = w.b, .to = sides, .why = taking_in, .notes = w.notes}});
  w.on.factor_cholesky(w.each(), l.entries, w.notes.broke_down);
  factors{{l, l.adjoint()}}.apply_inverse(w, sides);
  w.run(conclude_solve{{l.entries, true, w.notes}, sides, w.x, record});
}

void run_square(wave& w) {
  const routine what = w.whole.what;
  const index_t n = w.a.rows;
  // A shared matrix has a wave to itself, to which all the right-hand sides are one problem's.
  std::optional<wave> shared;
  if (w.whole.shares_matrix()) shared.emplace(w.on, w.whole, 0, 1, w.type);
  wave& owner = shared ? *shared : w;
  const auto for_each_problem = [&](matrices m) {
    if (shared) m.batch_stride = 0;
    return m;
  };
  const bool by_rows =
      !w.by_vendor && !shared && !is_hermitian(what) && (takes_lu(w.whole) || w.a.by_rows);
  const order layout = by_rows ? order::by_rows : order::by_cols;

  const matrices a = take_matrices(owner, layout);
  matrices column_sums;
  if (w.whole.args.estimates) {
    column_sums = owner.column_sums({.from = a,
                                     .kept = is_hermitian(what) ? part::all : part_held(w.whole),
                                     .squares = false,
                                     .hermitian = is_hermitian(what)});
  }
  const factors f = factor(owner, a);
  const bool solves = what != routine::cholesky && what != routine::lu_factor;
  matrices source_rows;
  if (solves && f.pivots.rows > 0) {
    source_rows = owner.make_unset(sizeof(int), n, 1);
    owner.run_untyped(trace_rows{f.pivots, source_rows, owner.notes});
  }
  if (shared) w.run_untyped(share_notes{owner.notes, w.notes});

  copy_entries result{.from = for_each_problem(a), .to = w.x, .kept = part_held(w.whole)};
  if (what == routine::lu_factor)
    w.run_untyped(copy_indices{for_each_problem(f.pivots), w.indices});
  if (solves) {
    const matrices sides = w.make(n, w.b.cols, layout);
    w.take_in({.from = w.b, .to = sides, .source_rows = for_each_problem(source_rows)});
    f.apply_inverse(owner, sides.col_range(0, sides.cols * (shared ? w.count : 1)));
    result = {.from = sides, .to = w.x};
  }
  w.check(result);
  if (w.whole.args.estimates) {
    // Only a probe in the factors' own order can be multiplied by their adjoints.
    const matrices estimates = estimate_condition(owner, f, column_sums, factor_order(w, layout));
    w.deliver_reals({.from = for_each_problem(estimates), .to = w.y});
  }
  w.deliver(result);
}

}  // namespace shoal::detail::staged
