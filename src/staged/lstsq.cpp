// Least squares for large matrices, and for very tall ones.
#include <algorithm>

#include "shoal/steps/compression.hpp"
#include "shoal/steps/rank.hpp"
#include "staged/factorisations.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {
namespace {

/// A stack of factors this short is left to one group.
constexpr index_t most_uncompressed_rows = 512;

double cut_off(const wave& w) {
  return with_scalar(w.whole.type, [&]<class T>(T /*type*/) {
    return double{effective_rcond<T>(w.whole.args.rcond, w.a.rows, w.a.cols)};
  });
}

/// LAPACK's SVD raises smaller singular values to the rounding error of the largest, so a cut-off
/// below that would keep even zeros.
bool vendor_resolves(const wave& w, double rcond) {
  return rcond >= with_scalar(w.type, []<class T>(T /*type*/) {
           return double{limits<real_t<T>>::epsilon};
         });
}

/// How many columns of the inverse of the factor are kept at a time, when it has no square.
index_t inverse_width(const wave& w, index_t n) {
  return std::min(n, std::max<index_t>(2 * small_length(w.type, n), 64));
}

/// The squared length of each column of r's inverse, which is found as many at a time as `room`
/// has.
matrices inverse_squares(wave& w, const triangle& r, const matrices& room) {
  const index_t n = r.entries.rows;
  const matrices sums = w.make_unset(sizeof(double), 1, n, order::by_rows);
  for (index_t first = 0; first < n; first += room.cols) {
    const index_t last = std::min(first + room.cols, n);
    const matrices columns = room.block(0, 0, last, last - first);
    w.copy({.to = columns.row_range(0, first)});
    w.copy({.to = columns.rows_from(first), .middle = copy_entries::diagonal::one});
    solve_in_place(w, {r.entries.block(0, 0, last, last), part::upper}, columns);
    w.run_widened(sum_columns{columns, sums.col_range(first, last - first)});
  }
  return sums;
}

/// Replaces the solutions of the problems whose rank is deficient. The host cannot know which are
/// in doubt, so it queues all the steps, and they pass over the rest.
class rank_guard {
 public:
  /// Tests the factor r, with `room` for some columns of its inverse, and keeps the sides c.
  rank_guard(wave& w, const triangle& r, const matrices& room, const matrices& c)
      : w_(w),
        rcond_(cut_off(w)),
        state_{w.make_list<int>(), w.make_list<double>(), w.make_list<int>(),
               w.make_list<unsigned long long>()},
        c_(w.make(c.rows, c.cols, order::by_rows)) {
    w.run_untyped(test_rank{w.column_sums({.from = r.entries, .kept = part::upper}),
                            inverse_squares(w, r, room), rcond_, state_, w.notes});
    w.copy({.from = c, .to = c_});
  }

  /// For the problems in doubt.
  void copy(copy_entries work) {
    work.only_if = state_.sweeps_wanted;
    w_.copy(work);
  }

  /// Whether `settle` will call LAPACK's SVD, which takes only a square.
  bool needs_lapack() const {
    return w_.rank_revealer() != nullptr && vendor_resolves(w_, rcond_) &&
           w_.on.finds_any(w_.each(), state_.sweeps_wanted);
  }

  /// x := m^+ c, where x has the result of substitution. m lies by rows, and is overwritten. Adds
  /// the residuals that rank loss leaves to rss.
  void settle(const matrices& m, const matrices& x, const matrices& rss) {
    if (needs_lapack()) {
      w_.rank_revealer()->orthogonalise_rows(w_.each(), m, c_, state_.sweeps_wanted);
    } else {
      w_.run(rotate_rows{m, c_, rcond_, state_});
    }
    int* const deficient = w_.make_list<int>();
    w_.run(truncate_rows{c_, x, w_.column_sums({.from = m.transposed()}), rss, rcond_, state_,
                         deficient, w_.notes});

    const matrices room =
        w_.make(m.rows, std::min(x.cols, std::max<index_t>(small_length(w_.type, m.rows), 1)),
                order::by_rows);
    for (index_t top = 0; top < x.rows; top += room.rows) {
      for (index_t left = 0; left < x.cols; left += room.cols) {
        const matrices piece =
            room.block(0, 0, std::min(room.rows, x.rows - top), std::min(room.cols, x.cols - left));
        w_.multiply(piece, 1, m.col_range(top, piece.rows).adjoint(),
                    c_.col_range(left, piece.cols), 0);
        w_.copy({.from = piece,
                 .to = x.block(top, left, piece.rows, piece.cols),
                 .only_if = deficient});
      }
    }
  }

 private:
  wave& w_;
  double rcond_;
  rotation_state state_;
  matrices c_;
};

matrices compress(wave& w, const matrices& a, const matrices& b, scalar_type held) {
  compress_rows<> work{a, b, {}};
  work.stack =
      w.make_zeros(bytes_of(w.type), work.parts() * (a.cols + 1), a.cols + b.cols, order::by_rows);
  any_step erased = wave::erase(work, held);
  erased.sizes = {a.cols, b.cols};
  w.on.launch(erased, w.count);
  return work.stack;
}

}  // namespace

void run_lstsq(wave& w) {
  const bool wide = w.a.rows < w.a.cols;
  const matrices tall = wide ? w.a.adjoint() : w.a;
  const index_t p = tall.cols;
  const exponents matrix_scale = w.measure(w.a, measured::whole);
  const exponents side_scales = w.measure(w.b, measured::each_column);
  const matrices both = w.make_for_svd(tall.rows, p + w.b.cols);
  const matrices a = both.col_range(0, p);
  const matrices sides = both.cols_from(p);
  w.take_in({.from = tall, .to = a, .down = matrix_scale});
  w.take_in({.from = w.b, .to = sides, .down = side_scales});

  // A few right-hand sides ride along in the factorisation, which leaves their residuals a
  // triangle.
  const bool together = !wide && sides.cols <= most_sides_factored;
  const reflectors q = factor_qr(w, together ? both : a);
  if (!wide && !together) apply(w, q, applying::adjoint, sides);
  const matrices rss = w.column_sums(
      {.from = sides.rows_from(wide ? sides.rows : p), .kept = together ? part::upper : part::all});

  const triangle r{a.row_range(0, p), part::upper};
  const triangle m = wide ? r.adjoint() : r;
  const matrices top = sides.row_range(0, p);
  const bool has_square = affords_squares(w.whole);
  const matrices room = w.make_for_svd(p, has_square ? p : inverse_width(w, p));
  rank_guard guard(w, r, room, top);
  solve_in_place(w, m, top);
  if (has_square || (wide && guard.needs_lapack())) {
    const matrices rows = (has_square ? room : w.make_for_svd(p, p)).transposed();
    guard.copy({.from = m.entries, .to = rows, .kept = m.which});
    guard.settle(rows, top, rss);
    if (wide) apply(w, q, applying::q, sides);
  } else if (wide) {
    // The factor shares its memory with the reflections. Once they are done with, the matrix itself
    // takes their place: its rows have the same products with each other as m's.
    apply(w, q, applying::q, sides);
    guard.copy({.from = w.a, .to = a.transposed(), .down = matrix_scale});
    guard.settle(a.transposed(), sides, rss);
  } else {
    const matrices rows = r.entries.transposed();
    guard.copy({.from = rows, .to = rows, .unfold = symmetry::symmetric});
    guard.copy({.from = rows, .to = rows, .kept = part::upper});
    guard.settle(rows, top, rss);
  }

  const copy_entries x{.from = sides, .to = w.x, .up = side_scales, .down = matrix_scale};
  w.check(x);
  w.deliver(x);
  w.deliver_reals({.from = rss, .to = w.y, .up = side_scales, .up_power = 2});
}

void run_compressed_lstsq(wave& w) {
  const index_t n = w.a.cols;
  matrices stack = compress(w, w.a, w.b, w.whole.type);
  while (stack.rows > most_uncompressed_rows)
    stack = compress(w, stack.col_range(0, n), stack.cols_from(n), w.type);

  const copy_entries x{.from = w.make(n, w.b.cols), .to = w.x};
  const matrices rss = w.make_zeros(sizeof(double), 1, w.b.cols);
  w.on.run_directly(
      make_job(routine::lstsq,
               {w.as_batch(stack.col_range(0, n), w.type), w.as_batch(stack.cols_from(n), w.type),
                w.as_batch(x.from, w.type), w.as_batch(rss, scalar_type::f64), w.notes.given,
                w.notes.ranks, cut_off(w)}));
  w.check(x);
  w.deliver(x);
  w.deliver_reals({.from = rss, .to = w.y});
}

}  // namespace shoal::detail::staged
