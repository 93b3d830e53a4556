#include "cuda/tuning.hpp"

#include <utility>
#include <vector>

namespace shoal::detail::cuda {

std::span<const tuning_row> tuning_table() {
  using enum routine;
  using enum scalar_type;
  static const std::vector<tuning_row> rows{
#include "cuda/tuning_table.inc"
  };
  return rows;
}

const tuning_row* nearest_tuning_row(const job& work, int architecture) {
  const index_t m = work.args.m;
  const index_t n = work.args.n;
  const bool col_major = is_col_major(work);
  const tuning_row* nearest = nullptr;
  for (const tuning_row& row : tuning_table()) {
    const bool applies = row.type == work.type && row.what == work.what &&
                         row.architecture == architecture && row.col_major == col_major && m >= n &&
                         n <= row.n && 4 * n > 3 * row.n && m <= row.m && 2 * m > row.m;
    if (applies &&
        (nearest == nullptr || std::pair(row.n, row.m) < std::pair(nearest->n, nearest->m))) {
      nearest = &row;
    }
  }
  return nearest;
}

}  // namespace shoal::detail::cuda
