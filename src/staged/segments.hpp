// QR of a long matrix as a tree: its rows are cut into segments, which are factored as one batch,
// and their triangles are stacked and factored again. That fills a GPU however thin the matrix is,
// and keeps float sums short.
#pragma once

#include <functional>

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

/// A float QR sums down whole columns, so past this many rows it is cut or else works in double.
inline constexpr index_t most_float_qr_rows = 65536;

/// Into how many a matrix is cut: 1 unless it is long, and so thin that a segment fits a panel.
index_t segment_count(route way, scalar_type type, matrix_size size);

/// Leaves R at the top of a, as `factor_stack` does for the stack.
reflectors factor_in_segments(wave& w, const matrices& a,
                              const std::function<reflectors(const matrices&)>& factor_stack);

void apply_in_segments(wave& w, const reflectors& q, applying how, const matrices& b);

}  // namespace shoal::detail::staged
