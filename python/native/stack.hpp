// Arrays with any number of leading axes, as runs of problems that have one batch stride.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "shoal/batch_view.hpp"
#include "shoal/out_of_core.hpp"
#include "streaming/host_matrix.hpp"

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
  detail::access use = detail::access::read;
};

/// A result that is read too.
inline stack updated(stack result) {
  result.use = detail::access::update;
  return result;
}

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

using detail::streaming::problems_of;

/// The address of entry (i, j) of problem p.
inline void* entry_of(const detail::any_batch& v, index_t p, index_t i, index_t j) {
  const index_t offset = p * v.batch_stride + i * v.row_stride + j * v.col_stride;
  return static_cast<std::byte*>(v.data) + offset * bytes_of(v.type);
}

/// A batch of single integers, as the library takes statuses, ranks and counts.
template <class T>
std::span<T> list_of(const detail::any_batch& view) {
  constexpr bool wide = sizeof(T) == sizeof(index_t);
  if (view.type != (wide ? detail::scalar_type::i64 : detail::scalar_type::i32) ||
      (view.count > 1 && view.batch_stride != 1)) {
    throw std::invalid_argument(wide ? "counts and row numbers must be contiguous int64 arrays"
                                     : "statuses and ranks must be contiguous int32 arrays");
  }
  return {static_cast<T*>(view.data), static_cast<std::size_t>(view.count)};
}

template <class T>
std::span<T> list_of(const input& array) {
  if (array.ndim() != 1) throw std::invalid_argument("a list of row numbers must have one axis");
  const batch_shape length(array.shape_ptr(), 1);
  const std::array stacks{stack(array, length, 0)};
  return list_of<T>(runs(length, stacks).part(stacks[0], 0));
}

}  // namespace shoal::python
