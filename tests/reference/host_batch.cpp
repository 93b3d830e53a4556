#include "reference/host_batch.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace shoal::reference {
namespace {

/// All ones is a NaN in both precisions.
constexpr std::byte gap{0xff};

}  // namespace

std::string_view name(layout order) {
  static constexpr std::array names{"row_major",   "col_major", "padded_rows",
                                    "padded_cols", "reversed",  "interleaved"};
  return names.at(static_cast<std::size_t>(order));
}

host_batch::host_batch(scalar_type type, layout order, index_t count, index_t rows, index_t cols) {
  const auto arrange = [&](index_t batch, index_t row, index_t col, index_t size) {
    shape_ = {nullptr, type, count, rows, cols, batch, row, col};
    bytes_.assign(size * detail::bytes_of(type), gap);
  };
  const index_t each = rows * cols;
  const index_t row_pitch = detail::round_up(cols + 1, 4);
  const index_t col_pitch = rows + 3;
  switch (order) {
    case layout::row_major:
      arrange(each, cols, 1, count * each);
      break;
    case layout::col_major:
      arrange(each, 1, rows, count * each);
      break;
    case layout::padded_rows:
      arrange(rows * row_pitch, row_pitch, 1, count * rows * row_pitch);
      break;
    case layout::padded_cols:
      origin_ = 1;
      arrange(cols * col_pitch + 1, 1, col_pitch, count * (cols * col_pitch + 1) + 1);
      break;
    case layout::reversed:
      origin_ = 2 * count * each;
      arrange(-2 * each, -2 * cols, -2, origin_ + 1);
      break;
    case layout::interleaved:
      arrange(1, cols * count, count, count * each);
      break;
  }
}

host_batch::host_batch(scalar_type type, layout order, const std::vector<matrix>& matrices)
    : host_batch(type, order, std::ssize(matrices), matrices.at(0).rows(), matrices.at(0).cols()) {
  for (index_t p = 0; p < shape_.count; ++p) set(p, matrices[p]);
}

index_t host_batch::offset(index_t problem, index_t i, index_t j) const {
  return (origin_ + problem * shape_.batch_stride + i * shape_.row_stride + j * shape_.col_stride) *
         detail::bytes_of(shape_.type);
}

void host_batch::set(index_t problem, const matrix& a) {
  for (index_t j = 0; j < shape_.cols; ++j) {
    for (index_t i = 0; i < shape_.rows; ++i) {
      const number wide = a(i, j);
      const std::complex<float> narrow(wide);
      const void* parts = is_single(shape_.type) ? static_cast<const void*>(&narrow) : &wide;
      std::memcpy(&bytes_[offset(problem, i, j)], parts, detail::bytes_of(shape_.type));
    }
  }
}

matrix host_batch::get(index_t problem) const {
  matrix a(shape_.rows, shape_.cols);
  for (index_t j = 0; j < shape_.cols; ++j) {
    for (index_t i = 0; i < shape_.rows; ++i) {
      std::complex<float> narrow;
      void* parts = is_single(shape_.type) ? static_cast<void*>(&narrow) : &a(i, j);
      std::memcpy(parts, &bytes_[offset(problem, i, j)], detail::bytes_of(shape_.type));
      if (is_single(shape_.type)) a(i, j) = narrow;
    }
  }
  return a;
}

detail::any_batch host_batch::view(std::byte* base) const {
  detail::any_batch v = shape_;
  v.data = base + origin_ * detail::bytes_of(shape_.type);
  return v;
}

bool host_batch::gaps_untouched() const {
  std::vector<std::byte> rest = bytes_;
  for (index_t p = 0; p < shape_.count; ++p) {
    for (index_t j = 0; j < shape_.cols; ++j) {
      for (index_t i = 0; i < shape_.rows; ++i) {
        std::fill_n(&rest[offset(p, i, j)], detail::bytes_of(shape_.type), gap);
      }
    }
  }
  return std::all_of(rest.begin(), rest.end(), [](std::byte b) { return b == gap; });
}

}  // namespace shoal::reference
