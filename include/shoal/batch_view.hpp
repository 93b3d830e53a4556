// Views of a batch of equally sized matrices, in host or device memory.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "shoal/core/view.hpp"

namespace shoal {

/// Entry (i, j) of problem p is data[p * batch_stride + i * row_stride + j * col_stride]. Strides
/// may be negative, and an input's may be zero.
template <class T>
struct batch_view {
  static_assert(detail::element<T>, "shoal: elements are float, double or complex; pivots are int");

  T* data;
  index_t count, rows, cols;
  index_t batch_stride, row_stride, col_stride;

  batch_view transposed() const {
    return {data, count, cols, rows, batch_stride, col_stride, row_stride};
  }
  /// The first matrix, shared by `problems` problems.
  batch_view repeated(index_t problems) const {
    return {data, problems, rows, cols, 0, row_stride, col_stride};
  }
};

namespace detail {

template <class Layout>
concept order = std::is_same_v<Layout, row_major_t> || std::is_same_v<Layout, col_major_t>;

template <class Range>
concept sized_buffer = !std::is_array_v<std::remove_cvref_t<Range>> && requires(Range & r) {
  std::data(r);
  std::size(r);
};

/// Throws unless a buffer of `size` elements holds count x rows x cols.
void require_size(std::size_t size, index_t count, index_t rows, index_t cols);

}  // namespace detail

/// `count` packed matrices, one after another. With `cols` left out, vectors.
template <class T, detail::order Order = row_major_t>
batch_view<T> batch(T* data, index_t count, index_t rows, index_t cols = 1, Order order = {}) {
  const auto step = detail::strides_for(order, rows, cols);
  // Sizes so large that this wraps are refused by the call that receives the view.
  const auto size = static_cast<std::size_t>(rows) * static_cast<std::size_t>(cols);
  return {data, count, rows, cols, static_cast<index_t>(size), step.row, step.col};
}

/// The same over a vector, span or `device_array`, which must be large enough.
template <detail::sized_buffer Range, detail::order Order = row_major_t>
auto batch(Range&& range, index_t count, index_t rows, index_t cols = 1, Order order = {}) {
  detail::require_size(std::size(range), count, rows, cols);
  return batch(std::data(range), count, rows, cols, order);
}

namespace detail {

enum class scalar_type { f32, f64, c64, c128, i32, i64 };

/// A batch_view without its element type.
struct any_batch {
  void* data = nullptr;
  scalar_type type = scalar_type::f32;
  index_t count = 0, rows = 0, cols = 0;
  index_t batch_stride = 0, row_stride = 0, col_stride = 0;
};

template <class T>
any_batch as_input(const batch_view<T>& v) {
  using scalar = scalar_for_t<T>;
  constexpr int type = (is_complex<scalar> ? 2 : 0) + (same<real_t<scalar>, double> ? 1 : 0);
  return {const_cast<plain_t<T>*>(v.data),
          same<scalar, int> ? scalar_type::i32 : scalar_type{type},
          v.count,
          v.rows,
          v.cols,
          v.batch_stride,
          v.row_stride,
          v.col_stride};
}

template <class T>
any_batch as_output(const batch_view<T>& v) {
  static_assert(!std::is_const_v<T>, "shoal: a result cannot be a view of const elements");
  return as_input(v);
}

}  // namespace detail

/// A `batch_view` that is read, or nothing.
struct input_batch {
  input_batch() = default;
  template <class T>
  input_batch(batch_view<T> from) : view(detail::as_input(from)), given(true) {}

  detail::any_batch view;
  bool given = false;
};

/// The same for one that may be written.
struct output_batch : input_batch {
  output_batch() = default;
  template <class T>
  output_batch(batch_view<T> to) {
    view = detail::as_output(to);
    given = true;
  }
};

}  // namespace shoal
