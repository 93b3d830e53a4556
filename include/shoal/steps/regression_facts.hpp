// What a regression's kernel can be told at compile time about its call.
//
// Each fact fixes a field of the arguments. A kernel works on a copy that has those fields set to
// constants, and the compiler drops the branches and address arithmetic that depend on them.
#pragma once

#include "shoal/steps/regression_operands.hpp"

namespace shoal::detail {

/// Bits, to be summed. With none a kernel serves any call.
struct fact {
  static constexpr index_t unshared = 1, unweighted = 2, in_order = 4, no_ridge = 8;
  static constexpr index_t intercept = 16, no_intercept = 32;
  static constexpr index_t packed_x = 64, contiguous_columns = 128, contiguous_y = 256;
};

/// Those of the strides and options. The rest cannot be told from pointers, which `prepare` may
/// leave null, and come from the job.
SHOAL_FN index_t facts_of(const regression_data& data) {
  const auto when = [](bool holds, index_t bit) { return holds ? bit : 0; };
  const index_t regressors = data.n - (data.options.intercept ? 1 : 0);
  const bool packed = data.x.row_stride == regressors && (data.x.col_stride == 1 || regressors < 2);
  return when(data.options.ridge == 0, fact::no_ridge) +
         (data.options.intercept ? fact::intercept : fact::no_intercept) +
         (packed ? fact::packed_x : when(data.x.row_stride == 1, fact::contiguous_columns)) +
         when(data.y.row_stride == 1, fact::contiguous_y);
}

template <index_t Cols, index_t Facts>
SHOAL_FN regression_data assuming(regression_data data) {
  if constexpr (Cols > 0) data.n = Cols;
  if constexpr ((Facts & fact::unshared) != 0) data.recordings = nullptr;
  if constexpr ((Facts & fact::unweighted) != 0) data.weights.data = nullptr;
  if constexpr ((Facts & fact::in_order) != 0) data.rows.order = nullptr;
  if constexpr ((Facts & fact::no_ridge) != 0) data.options.ridge = 0;
  if constexpr ((Facts & fact::intercept) != 0) data.options.intercept = true;
  if constexpr ((Facts & fact::no_intercept) != 0) data.options.intercept = false;
  if constexpr ((Facts & fact::packed_x) != 0) {
    data.x.row_stride = data.n - (data.options.intercept ? 1 : 0);
    data.x.col_stride = 1;
  }
  if constexpr ((Facts & fact::contiguous_columns) != 0) data.x.row_stride = 1;
  if constexpr ((Facts & fact::contiguous_y) != 0) data.y.row_stride = 1;
  return data;
}

}  // namespace shoal::detail
