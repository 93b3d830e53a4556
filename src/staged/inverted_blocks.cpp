#include "staged/inverted_blocks.hpp"

#include <algorithm>

namespace shoal::detail::staged {
namespace {

/// Wider blocks gain under 2% on an H100.
constexpr index_t widest_block = 256;

index_t in_whole_tiles(index_t cols) { return cols / 32 * 32; }

}  // namespace

inverted_blocks::inverted_blocks(wave& w, const matrices& r, const matrices& room) : w_(w), r_(r) {
  const index_t width = std::min(widest_block, in_whole_tiles(room.cols / 2));
  const index_t held_cols = ceil_div(width * (room.cols - width), r.rows);
  inverses_ = room.col_range(0, width);
  spare_ = room.col_range(width + held_cols, in_whole_tiles(room.cols - width - held_cols));
  // A few long columns of the room are cut into many short ones.
  held_ = room.block(0, width, width, spare_.cols);
  held_.col_stride = width;

  for (index_t first = 0; first < r.rows; first += width) {
    const index_t count = std::min(width, r.rows - first);
    const matrices inverse = inverses_.block(first, 0, count, count);
    w.copy({.to = inverse, .middle = copy_entries::diagonal::one});
    solve_in_place(w, {r.block(first, first, count, count), part::upper}, inverse);
  }
}

void inverted_blocks::divide(const matrices& b, bool adjoint) const {
  const index_t width = inverses_.cols;
  const index_t blocks = ceil_div(b.rows, width);
  for (index_t i = 0; i < blocks; ++i) {
    const index_t first = width * (adjoint ? i : blocks - 1 - i);
    const index_t count = std::min(width, b.rows - first);
    const index_t last = first + count;
    const matrices inverse = inverses_.block(first, 0, count, count);
    const matrices held = held_.block(0, 0, count, b.cols);
    const matrices solved = b.row_range(first, count);
    w_.copy({.from = solved, .to = held});
    w_.multiply(solved, 1, adjoint ? inverse.adjoint() : inverse, held, 0);
    if (adjoint) {
      const matrices beside = r_.block(first, last, count, b.rows - last);
      w_.multiply(b.rows_from(last), -1, beside.adjoint(), solved, 1);
    } else {
      w_.multiply(b.row_range(0, first), -1, r_.block(0, first, first, count), solved, 1);
    }
  }
}

}  // namespace shoal::detail::staged
