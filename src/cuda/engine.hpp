// The staged routes on the GPU.
#pragma once

#include "cuda/context.hpp"

namespace shoal::detail::cuda {

/// Compiles and loads the job's steps, and queues them unless `where` only prepares.
void run_staged(const context_scope& scope, const job& work, executor where);

}  // namespace shoal::detail::cuda
