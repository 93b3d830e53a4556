// Least squares for large matrices, and for very tall ones.
#include <algorithm>

#include "shoal/steps/compression.hpp"
#include "staged/rank_guard.hpp"
#include "staged/routines.hpp"
#include "staged/segments.hpp"

namespace shoal::detail::staged {
namespace {

/// A stack of factors this short is left to one group.
constexpr index_t most_uncompressed_rows = 512;

/// How many columns of the inverse of the factor are kept at a time, when it has no square. A GPU
/// takes nearly as long over a narrow slice as over a wide one.
index_t inverse_width(const wave& w, index_t n) {
  const index_t affordable = 2 * small_length(w.type, n) + spare_columns(w.whole);
  return std::min(n, std::max<index_t>(affordable / 32 * 32, 64));
}

/// The scales of a problem.
struct units {
  exponents matrix, sides;

  void take_in(wave& w, const matrices& a, const matrices& b, const matrices& both) const {
    w.take_in({.from = a, .to = both.col_range(0, a.cols), .down = matrix});
    w.take_in({.from = b, .to = both.cols_from(a.cols), .down = sides});
  }
};

/// Leaves (R | Q^H b) of a tall problem at the top of `both`, and returns the residuals. If that
/// has too few rows for the problem, the later ones take turns below the factor of the earlier.
matrices factor_rows(wave& w, const units& scales, const matrices& both) {
  const index_t p = w.a.cols;
  // A few right-hand sides ride along in the factorisation, which leaves their residuals a
  // triangle, unless they would make it too wide to cut.
  const bool together =
      w.b.cols <= most_sides_factored && is_cut(w, both) == is_cut(w, both.col_range(0, p));
  const matrices rss = w.make_unset(sizeof(double), 1, w.b.cols, order::by_rows);
  for (index_t first = 0, kept = 0; first < w.a.rows; first += both.rows - kept, kept = p) {
    const index_t count = std::min(both.rows - kept, w.a.rows - first);
    const matrices held = both.row_range(0, kept + count);
    w.copy({.from = held, .to = held.row_range(0, kept), .kept = part::upper});
    scales.take_in(w, w.a.row_range(first, count), w.b.row_range(first, count),
                   held.rows_from(kept));
    wave turn = wave::within(w);
    const reflectors q = factor_qr(turn, together ? held : held.col_range(0, p));
    if (!together) apply(turn, q, applying::adjoint, held.cols_from(p));
    w.run_widened(sum_columns{.from = held.cols_from(p).rows_from(p),
                              .sums = rss,
                              .kept = together ? part::upper : part::all,
                              .adds = first > 0});
  }
  return rss;
}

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
  const index_t p = w.whole.shorter_side();
  const units scales{w.measure(w.a, measured::whole), w.measure(w.b, measured::each_column)};
  const matrices both = w.make_for_svd(rows_held(w.whole), p + w.b.cols);
  const matrices a = both.col_range(0, p);
  const matrices sides = both.cols_from(p);
  if (wide) scales.take_in(w, w.a.adjoint(), w.b, both);
  const reflectors q = wide ? factor_qr(w, a) : reflectors{};
  const matrices rss = wide ? w.make_zeros(sizeof(double), 1, sides.cols, order::by_rows)
                            : factor_rows(w, scales, both);

  const triangle r{a.row_range(0, p), part::upper};
  const triangle m = wide ? r.adjoint() : r;
  const matrices top = sides.row_range(0, p);
  const bool has_square = affords_squares(w.whole);
  const matrices square = has_square ? w.make_for_svd(p, p) : matrices{};
  rank_guard guard(w, r.entries, top);
  solve_in_place(w, m, top);
  // Reflections that are done with leave room below the factor. LAPACK's SVD would need them again.
  const bool expands_first = wide && !has_square && w.rank_revealer() == nullptr;
  if (expands_first) apply(w, q, applying::q, sides);
  if (guard.suits_cholesky() && (has_square || !wide || expands_first)) {
    guard.test_by_cholesky(has_square ? square : r.entries);
  } else {
    // Room for a slice lasts only as long as the test.
    guard.test_by_inverse(has_square ? square : wave::within(w).make(p, inverse_width(w, p)));
  }

  if (has_square || (wide && guard.needs_lapack())) {
    const matrices rows = (has_square ? square : w.make_for_svd(p, p)).transposed();
    guard.copy({.from = m.entries, .to = rows, .kept = m.which});
    guard.settle(rows, top, rss);
    if (wide) apply(w, q, applying::q, sides);
  } else if (wide) {
    // The factor shares its memory with the reflections. Once they are done with, the matrix itself
    // takes their place: its rows have the same products with each other as m's.
    if (!expands_first) apply(w, q, applying::q, sides);
    guard.copy({.from = w.a, .to = a.transposed(), .down = scales.matrix});
    guard.settle(a.transposed(), sides, rss);
  } else {
    const matrices rows = r.entries.transposed();
    guard.copy({.from = rows, .to = rows, .unfold = symmetry::symmetric});
    guard.copy({.from = rows, .to = rows, .kept = part::upper});
    guard.settle(rows, top, rss);
  }

  const copy_entries x{.from = sides, .to = w.x, .up = scales.sides, .down = scales.matrix};
  w.check(x);
  w.deliver(x);
  w.deliver_reals({.from = rss, .to = w.y, .up = scales.sides, .up_power = 2});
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
