// The addresses that a strided operand covers, and whether two such sets can meet.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "shoal/batch_view.hpp"

namespace shoal::detail {

class region {
 public:
  /// Nothing if the offsets do not fit in 62 bits.
  static std::optional<region> of(const any_batch& v, index_t element_bytes);

  bool empty() const { return empty_; }

  /// False only if all elements are proven distinct.
  bool may_repeat() const;
  /// False only if the two are proven to share no byte. Interleaved operands, such as the columns
  /// of one augmented matrix or the fields of an array of records, are told apart.
  bool may_meet(const region& other) const;

 private:
  struct axis {
    index_t size;
    index_t step;  ///< In bytes, and not negative.
  };

  /// The bytes spanned once the axes that step by multiples of `period` are left out.
  index_t span_within(index_t period) const;

  index_t low_ = 0;
  index_t span_ = 0;  ///< The bytes from the first to the last.
  index_t element_bytes_ = 0;
  std::array<axis, 3> axes_{};  ///< By increasing step.
  bool empty_ = false;
};

}  // namespace shoal::detail
