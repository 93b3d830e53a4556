// Arrays with any number of leading axes, as runs of problems that have one batch stride.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <span>
#include <vector>

#include "shoal/batch_view.hpp"

namespace shoal::python {

using input = nanobind::ndarray<nanobind::ro>;
using output = nanobind::ndarray<>;
using batch_shape = std::span<const std::int64_t>;

/// One operand, broadcast to the batch. It borrows the array's memory.
struct stack {
  /// The last `core_axes` axes make one problem's operand: a matrix, a column or a single number.
  stack(const input& array, batch_shape batch, std::size_t core_axes);
  /// A result has every axis of the batch.
  stack(const output& array, batch_shape batch);

  detail::any_batch first;
  index_t element_bytes = 0;
  std::vector<index_t> strides;  ///< One for each axis of the batch, in elements.
};

/// Splits a batch into equal runs, each over as many trailing axes as all the stacks step through
/// evenly.
class runs {
 public:
  runs(batch_shape batch, std::span<const stack> stacks);

  index_t size() const { return size_; }
  detail::any_batch part(const stack& whole, index_t run) const;

 private:
  batch_shape outer_;
  std::size_t step_axis_ = 0;
  index_t length_ = 1;
  index_t size_ = 1;
};

}  // namespace shoal::python
