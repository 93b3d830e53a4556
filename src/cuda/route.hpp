// Which route a job takes on the GPU. `shoal-bench --suite routes` times the alternatives.
#pragma once

#include "cuda/plan.hpp"

namespace shoal::detail::cuda {

/// The fastest, if cuBLAS and cuSOLVER are there.
route preferred_route(const job& work, bool fits_registers);

/// The largest order of `eigh` that does without cuSOLVER. That takes problems in turn, but moves
/// fewer bytes than our reduction.
index_t largest_reduced(index_t problems);

}  // namespace shoal::detail::cuda
