// QR of a long matrix as a tree: its rows are cut into segments, which are factored as one batch,
// and their triangles are stacked and factored again. That fills a GPU however thin the matrix is,
// and keeps float sums short.
#pragma once

#include <functional>

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

/// Past this many rows a thin matrix is cut. A float QR of any other works in double,
/// because it sums down whole columns.
inline constexpr index_t most_whole_rows = 65536;

/// Whether segments that fit a panel leave a stack that is small beside the memory limit.
bool is_thin(scalar_type type, index_t cols);

/// Whether a is long and thin, or too long for a team of blocks.
bool is_cut(const wave& w, const matrices& a);
/// Pivoting is slow on a GPU that has only a few problems, so there it gains from a cut sooner.
bool is_cut_to_pivot(const wave& w, const matrices& a);

/// Leaves R at the top of a, as `factor_stack` does for the stack.
reflectors factor_in_segments(wave& w, const matrices& a,
                              const std::function<reflectors(const matrices&)>& factor_stack);

void apply_in_segments(wave& w, const reflectors& q, applying how, const matrices& b);

}  // namespace shoal::detail::staged
