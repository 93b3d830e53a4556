// A batch of matrices in one scalar type and memory layout, with NaN in every gap.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "reference/matrix.hpp"

namespace shoal::reference {

enum class layout {
  row_major,
  col_major,
  padded_rows,  ///< Row-major, with gaps that keep each row aligned to 16 bytes.
  padded_cols,  ///< Column-major, with gaps, and starting one element past an aligned address.
  reversed,     ///< Every stride negative, and none of them -1.
  interleaved,  ///< The batch is the fastest axis.
};

std::string_view name(layout order);

class host_batch {
 public:
  host_batch(scalar_type type, layout order, index_t count, index_t rows, index_t cols);
  host_batch(scalar_type type, layout order, const std::vector<matrix>& matrices);

  void set(index_t problem, const matrix& a);
  matrix get(index_t problem) const;

  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// A view of these bytes, or of a copy of them at `base`.
  detail::any_batch view(std::byte* base) const;
  detail::any_batch view() { return view(bytes_.data()); }

  /// Whether the memory outside the matrices is as it was made.
  bool gaps_untouched() const;

  /// Of two batches made alike: whether every byte is the same.
  bool operator==(const host_batch& other) const { return bytes_ == other.bytes_; }

 private:
  index_t offset(index_t problem, index_t i, index_t j) const;

  detail::any_batch shape_;
  index_t origin_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace shoal::reference
