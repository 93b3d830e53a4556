// The CUDA back end as the host API sees it. Without a CUDA toolkit, absent.cpp stands in.
#pragma once

#include <functional>

#include "batch/describe.hpp"
#include "staged/engine.hpp"

namespace shoal::detail::cuda {

/// Chooses the route, unless the job names one.
void run(const job& asked, executor where);
/// Compiles and loads the steps that it is given, and queues them unless `where` only prepares.
void run_steps(executor where, const std::function<void(staged::engine&)>& steps);

/// Adds the GPU, NVIDIA's libraries and the kernel cache.
void describe(facts& found);

/// The place of the first address whose use the driver shows would fault, else their number.
std::size_t first_unreachable(std::span<const void* const> addresses, gpu device);
/// False only when the driver shows that it is device memory.
bool host_can_reach(const void* data);

}  // namespace shoal::detail::cuda
