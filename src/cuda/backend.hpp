// The CUDA back end as the host API sees it. Without a CUDA toolkit, absent.cpp stands in.
#pragma once

#include "batch/job.hpp"

namespace shoal::detail::cuda {

void run(const job& work, executor where);

/// False only when the driver shows that the access would fault.
bool device_can_reach(const void* data, gpu device);
bool host_can_reach(const void* data);

}  // namespace shoal::detail::cuda
