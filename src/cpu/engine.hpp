// The staged routes on the CPU.
#pragma once

#include "batch/job.hpp"

namespace shoal::detail::host {

/// Why there is no LAPACK, or nothing if there is one.
std::string_view lapack_failure();

void run_staged(const job& work);

}  // namespace shoal::detail::host
