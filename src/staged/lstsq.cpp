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

/// How many columns of the inverse of the factor are kept at a time, when it has no other room.
index_t inverse_width(const wave& w) {
  constexpr index_t most_bytes = index_t{16} << 20;
  const index_t n = w.a.cols;
  return std::min(n, std::max<index_t>(most_bytes / (n * bytes_of(w.type)), 64));
}

/// Whether the rank is settled in the memory of the factor. A wide problem still needs the
/// reflections there, and many right-hand sides would need more rows than that saves.
bool rotates_in_place(const wave& w) {
  const index_t cols = w.a.cols + w.b.cols;
  const index_t more_rows = std::max<index_t>(cols - w.a.rows, 0);
  return w.whole.is_tall_lstsq() && more_rows * cols <= w.a.cols * (cols - inverse_width(w));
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

/// c := m^+ c, where m is r or its adjoint. Adds the residuals that rank loss leaves to rss. The
/// host cannot know which problems are in doubt, so it queues all the steps, and they pass over the
/// rest. They work on a `system` (m | c) that lies by rows, and may be r's own memory, transposed.
void solve_minimum_norm(wave& w, const triangle& r, bool adjoint, const matrices& c,
                        const matrices& rss, const matrices& system) {
  const index_t n = c.rows;
  const double rcond = cut_off(w);
  const triangle m = adjoint ? r.adjoint() : r;
  rank_revealing_engine* const vendor = vendor_resolves(w, rcond) ? w.rank_revealer() : nullptr;
  const bool in_place = rotates_in_place(w);
  const matrices rows = system.col_range(0, n);
  const rotation_state state{w.make_list<int>(), w.make_list<double>(), w.make_list<int>(),
                             w.make_list<unsigned long long>()};

  const matrices room = in_place ? w.make(n, inverse_width(w)) : rows.transposed();
  w.run_untyped(test_rank{w.column_sums({.from = r.entries, .kept = part::upper}),
                          inverse_squares(w, r, room), rcond, state, w.notes});

  w.copy({.from = c, .to = system.cols_from(n)});
  solve_in_place(w, m, c);
  const int* const in_doubt = state.sweeps_wanted;
  if (in_place)
    w.copy({.from = rows, .to = rows, .unfold = symmetry::symmetric, .only_if = in_doubt});
  w.copy({.from = in_place ? rows : m.entries, .to = rows, .kept = m.which, .only_if = in_doubt});
  if (vendor != nullptr) {
    vendor->orthogonalise_rows(w.each(), system, state.sweeps_wanted);
  } else {
    w.run(rotate_rows{system, rcond, state});
  }

  int* const deficient = w.make_list<int>();
  w.run(truncate_rows{system.cols_from(n), c, w.column_sums({.from = rows.transposed()}), rss,
                      rcond, state, deficient, w.notes});
  const matrices truncated = w.make(n, c.cols, order::by_rows);
  w.multiply(truncated, 1, rows.adjoint(), system.cols_from(n), 0);
  w.copy({.from = truncated, .to = c, .only_if = deficient});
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
  const matrices tall = wide ? w.a.adjoint() : w.a;
  const index_t p = tall.cols;
  const exponents matrix_scale = w.measure(w.a, true);
  const exponents side_scales = w.measure(w.b, false);
  const index_t cols = p + w.b.cols;
  const index_t spare = w.rank_revealer() != nullptr ? rank_revealing_engine::spare_lines : 0;
  const bool in_place = rotates_in_place(w);
  const matrices room = w.make(in_place ? std::max(tall.rows, cols) : tall.rows, cols + spare);
  const matrices both = room.block(0, 0, tall.rows, cols);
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
  const matrices system = in_place ? room.transposed() : w.make(p + spare, cols, order::by_rows);
  solve_minimum_norm(w, {a.row_range(0, p), part::upper}, wide, sides.row_range(0, p), rss,
                     system.block(0, 0, p, cols));
  if (wide) apply(w, q, applying::q, sides);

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
