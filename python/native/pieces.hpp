// Streams items of unequal sizes, as many whole ones at a time as the budget takes.
#pragma once

#include <functional>
#include <span>

#include "streaming.hpp"

namespace shoal::python {

/// Streams the items from `first` up to `last` as one problem.
using piece_body = std::function<void(const stage& share, index_t first, index_t last)>;

/// Item i has `offsets[i + 1] - offsets[i]` units of `unit_bytes`. A refusal names the budget that
/// the largest item needs.
void stream_pieces(const stage& whole, std::span<const index_t> offsets, index_t unit_bytes,
                   const piece_body& body);

inline detail::any_batch one_vector(void* data, detail::scalar_type type, index_t length) {
  return {data, type, 1, length, 1, 0, 1, 1};
}

/// A piece's part of a packed batch that has a problem for each item, as one vector.
inline detail::any_batch one_vector(const detail::any_batch& packed) {
  return one_vector(packed.data, packed.type, packed.count * packed.rows * packed.cols);
}

}  // namespace shoal::python
