#include "staged/shifted_gram.hpp"

#include <algorithm>

#include "shoal/steps/rank.hpp"

namespace shoal::detail::staged {
namespace {

/// The lower triangle of a Hermitian matrix in blocks of columns. Those on the diagonal are kept
/// apart, so the rest can lie below another triangle.
class blocked_triangle {
 public:
  blocked_triangle(wave& w, const matrices& room, index_t width)
      : w_(wave::within(w)), room_(room), diagonal_(w_.make(room.rows, width)) {}

  const matrices& diagonal_blocks() const { return diagonal_; }
  index_t blocks() const { return ceil_div(room_.rows, diagonal_.cols); }

  /// Becomes r^H r. Returns the squared lengths of the columns on the diagonal, and below it.
  matrices fill_with_gram(const matrices& r) {
    const matrices sums = w_.make_unset(sizeof(double), 2, r.cols, order::by_rows);
    const matrices masked = w_.make(diagonal_.cols, diagonal_.cols);
    for (index_t i = 0; i < blocks(); ++i) {
      const auto [first, count, last, on, below] = panel_at(i);
      const matrices corner = masked.block(0, 0, count, count);
      w_.copy({.from = r.block(first, first, count, count), .to = corner, .kept = part::upper});
      w_.multiply(on, 1, corner.adjoint(), corner, 0);
      w_.multiply(below, 1, r.block(first, last, count, below.rows).adjoint(), corner, 0);
      add_products(i, 1, r.block(0, first, first, r.cols - first).adjoint());
      w_.run_widened(sum_columns{on, sums.block(0, first, 1, count)});
      w_.run_widened(sum_columns{below, sums.block(1, first, 1, count)});
    }
    return sums;
  }

  /// Each block has a list in `flags`, because the vendor clears a flag when it succeeds.
  void factor(const matrices& flags) {
    for (index_t i = 0; i < blocks(); ++i) {
      const panel p = panel_at(i);
      add_products(i, -1, room_.col_range(0, p.first).rows_from(p.first));
      w_.notes.broke_down = w_.notes.overflowed = static_cast<int*>(flags.cols_from(i).data);
      factor_cholesky(w_, p.on);
      solve_in_place(w_, {p.on.conjugate(), part::lower}, p.below.transposed());
    }
  }

 private:
  struct panel {
    index_t first, count, last;
    matrices on, below;
  };

  panel panel_at(index_t i) const {
    const index_t first = i * diagonal_.cols;
    const index_t count = std::min(diagonal_.cols, room_.rows - first);
    return {first, count, first + count, diagonal_.block(first, 0, count, count),
            room_.col_range(first, count).rows_from(first + count)};
  }

  /// Adds to a panel the products of `rows`, which start at its top, with the first of them.
  void add_products(index_t i, double sign, const matrices& rows) {
    if (rows.cols == 0) return;
    const panel p = panel_at(i);
    const matrices top = rows.row_range(0, p.count);
    w_.multiply(p.on, sign, top, top.adjoint(), 1);
    w_.multiply(p.below, sign, rows.rows_from(p.count), top.adjoint(), 1);
  }

  wave w_;
  matrices room_, diagonal_;
};

}  // namespace

matrices factor_shifted_gram(wave& w, const matrices& r, const matrices& squares, double rcond,
                             const matrices& room) {
  // In a large batch the blocks must fit the memory that those of the reflections have left.
  const index_t width = w.by_vendor && r.rows > 1024 ? 256 : reflector_width(w.by_vendor, r.rows);
  blocked_triangle gram(w, room, width);
  matrices flags = w.make_zeros(sizeof(int), 1, gram.blocks(), order::by_rows);
  flags.batch_stride = 1;
  flags.col_stride = w.count;
  w.run_widened(shift_gram{squares, gram.fill_with_gram(r), gram.diagonal_blocks(), rcond});
  gram.factor(flags);
  return flags;
}

}  // namespace shoal::detail::staged
