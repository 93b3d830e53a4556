// The steps of a regression that read its rows, with the factoring done on SIMD packs.
#pragma once

#include "staged/runner.hpp"

namespace shoal::detail::host {

/// Runs the step and returns true, if it is one of those and suits packs.
bool run_on_packs(const staged::any_step& work, index_t tasks, int threads);

}  // namespace shoal::detail::host
