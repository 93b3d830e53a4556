#include "staged/rank_guard.hpp"

#include <algorithm>

#include "staged/routines.hpp"
#include "staged/shifted_gram.hpp"

namespace shoal::detail::staged {
namespace {

/// LAPACK's SVD raises smaller singular values to the rounding error of the largest, so a cut-off
/// below that would keep even zeros.
bool vendor_resolves(const wave& w, double rcond) {
  return rcond >= with_scalar(w.type, []<class T>(T /*type*/) {
           return double{limits<real_t<T>>::epsilon};
         });
}

/// Frobenius norms make a condition number at least n, which leaves a large float factor little or
/// no room below the cut-off. Those of the Gram matrices make it about the root of that.
bool needs_gram_bounds(index_t n, double rcond) {
  return n > most_rotated_order && static_cast<double>(n) * rcond > 0.01;
}

/// The squared length of each column of r's inverse, which is found as many at a time as `room`
/// has; or of the inverse's Gram matrix, down to the diagonal at least.
matrices inverse_squares(wave& w, const matrices& r, const matrices& room, bool of_gram) {
  const index_t n = r.rows;
  const matrices sums = w.make_unset(sizeof(double), 1, n, order::by_rows);
  for (index_t first = 0; first < n; first += room.cols) {
    const index_t last = std::min(first + room.cols, n);
    const matrices columns = room.block(0, 0, last, last - first);
    w.copy({.to = columns.row_range(0, first)});
    w.copy({.to = columns.rows_from(first), .middle = copy_entries::diagonal::one});
    const triangle leading{r.block(0, 0, last, last), part::upper};
    solve_in_place(w, leading, columns);
    if (of_gram) solve_in_place(w, leading.adjoint(), columns);
    w.run_widened(sum_columns{columns, sums.col_range(first, last - first)});
  }
  return sums;
}

/// The same for r^H r, from the diagonal down at least. r has reflections below its diagonal.
matrices gram_squares(wave& w, const matrices& r, const matrices& room) {
  const index_t n = r.rows;
  const index_t width = room.cols / 2;
  const matrices sums = w.make_unset(sizeof(double), 1, n, order::by_rows);
  for (index_t first = 0; first < n; first += width) {
    const index_t count = std::min(width, n - first);
    const index_t last = first + count;
    const matrices columns = room.block(0, 0, last, count);
    w.copy({.from = r.cols_from(first), .to = columns.row_range(0, first)});
    w.copy({.from = r.block(first, first, count, count),
            .to = columns.rows_from(first),
            .kept = part::upper});
    const matrices gram = room.block(0, width, n - first, count);
    w.multiply(gram.row_range(0, count), 1, columns.adjoint(), columns, 0);
    w.multiply(gram.rows_from(count), 1, r.block(0, last, last, n - last).adjoint(), columns, 0);
    w.run_widened(sum_columns{gram, sums.col_range(first, count)});
  }
  return sums;
}

}  // namespace

double cut_off(const wave& w) {
  return with_scalar(w.whole.type, [&]<class T>(T /*type*/) {
    return double{effective_rcond<T>(w.whole.args.rcond, w.a.rows, w.a.cols)};
  });
}

rank_guard::rank_guard(wave& w, const matrices& r, const matrices& c)
    : w_(w),
      rcond_(cut_off(w)),
      state_{w.make_list<int>(), w.make_list<double>(), w.make_list<int>(),
             w.make_list<unsigned long long>()},
      r_(r),
      squares_(w.column_sums({.from = r, .kept = part::upper})),
      c_(w.make(c.rows, c.cols, order::by_rows)) {
  w.copy({.from = c, .to = c_});
}

bool rank_guard::suits_cholesky() const {
  const index_t n = r_.rows;
  // Squaring leaves half of the digits.
  const bool resolves = w_.type == widened_type(w_.type) && rcond_ > 1e-5;
  // The norms lose a factor of up to n, and cuBLAS is slow on a large inverse in narrow slices.
  const bool gains = static_cast<double>(n) * rcond_ * rcond_ > 1e-3 || n > 1024;
  return resolves && gains && n > most_rotated_order;
}

void rank_guard::test_by_cholesky(const matrices& room) {
  test({.squares = squares_, .breakdowns = factor_shifted_gram(w_, r_, squares_, rcond_, room)});
}

void rank_guard::test_by_inverse(const matrices& room) {
  const bool of_gram = needs_gram_bounds(r_.rows, rcond_);
  test({squares_, of_gram ? gram_squares(w_, r_, room) : matrices{},
        inverse_squares(w_, r_, room, of_gram)});
}

void rank_guard::test(test_rank work) {
  work.rcond = rcond_;
  work.state = state_;
  work.notes = w_.notes;
  w_.run_untyped(work);
}

void rank_guard::copy(copy_entries work) {
  work.only_if = state_.sweeps_wanted;
  w_.copy(work);
}

bool rank_guard::needs_lapack() const {
  return w_.rank_revealer() != nullptr && vendor_resolves(w_, rcond_) &&
         w_.on.finds_any(w_.each(), state_.sweeps_wanted);
}

void rank_guard::settle(const matrices& m, const matrices& x, const matrices& rss) {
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
      w_.multiply(piece, 1, m.col_range(top, piece.rows).adjoint(), c_.col_range(left, piece.cols),
                  0);
      w_.copy(
          {.from = piece, .to = x.block(top, left, piece.rows, piece.cols), .only_if = deficient});
    }
  }
}

}  // namespace shoal::detail::staged
