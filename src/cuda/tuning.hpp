// Measured plans. `shoal-bench --tune src/cuda/tuning_table.inc` regenerates the rows of the GPU
// that it runs on; other sizes and GPUs get the defaults of plan.cpp.
#pragma once

#include <span>

#include "cuda/plan.hpp"

namespace shoal::detail::cuda {

struct tuning_row {
  int architecture;
  routine what;
  scalar_type type;
  index_t m, n;
  bool col_major;
  plan best;
};

std::span<const tuning_row> tuning_table();

/// The nearest measured size at or a little above the job's, or null.
const tuning_row* nearest_tuning_row(const job& work, int architecture);

}  // namespace shoal::detail::cuda
