// The steps that move whole matrices, in an order of work that suits one thread. The steps' own
// order gives each lane of a GPU an entry, and on a CPU takes as long as LAPACK's factorisation.
#pragma once

#include "staged/runner.hpp"

namespace shoal::detail::host {

/// Gives the step's own results, bit for bit. False, with nothing done, if it has no such form.
bool run_serially(const staged::any_step& work, index_t problems);

}  // namespace shoal::detail::host
