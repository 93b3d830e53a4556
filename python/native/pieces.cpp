#include "pieces.hpp"

#include <algorithm>

namespace shoal::python {
namespace {

using out_of_core::budget_too_small;

/// Bounds the host's packed copy of a piece, and the time between reports of progress.
constexpr index_t most_piece_bytes = index_t{1} << 28;

index_t largest_item(std::span<const index_t> offsets) {
  index_t largest = 0;
  for (index_t i = 1; i + 1 < std::ssize(offsets); ++i) {
    if (offsets[i + 1] - offsets[i] > offsets[largest + 1] - offsets[largest]) largest = i;
  }
  return largest;
}

}  // namespace

void stream_pieces(const stage& whole, std::span<const index_t> offsets, index_t unit_bytes,
                   const piece_body& body) {
  index_t most_units = most_piece_bytes / unit_bytes;
  for (index_t first = 0; first + 1 < std::ssize(offsets);) {
    const auto beyond =
        std::upper_bound(offsets.begin(), offsets.end(), offsets[first] + most_units);
    const index_t last = std::max<index_t>(beyond - offsets.begin() - 1, first + 1);
    try {
      body(whole.part(offsets[first], offsets[last], offsets.back() + 1), first, last);
      first = last;
    } catch (const budget_too_small&) {
      if (last == first + 1 || most_units == 0) {
        const index_t largest = largest_item(offsets);
        body(whole.part(0, 0), largest, largest + 1);
        throw;
      }
      most_units = (offsets[last] - offsets[first]) / 2;
    }
  }
}

}  // namespace shoal::python
