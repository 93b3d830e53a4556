// Copies between host and device memory of different layouts. Without a CUDA toolkit, absent.cpp
// stands in.
#pragma once

#include "streaming/chunks.hpp"

namespace shoal::detail::cuda {

/// The job is checked and not empty.
void copy_in_chunks(executor where, const streaming::copy_job& work);

/// The most workspace that it takes for a job of so many bytes. It takes none if the device's side
/// is packed in the host's order.
index_t most_copy_workspace(index_t bytes);

}  // namespace shoal::detail::cuda
