// Copies between the host and the GPU that transpose each matrix on the way, in chunks, with at
// most 64 MiB of device memory beside the operands. Both batches may have any strides.
//
// With host memory that is pinned and packed, in either order, a call only queues work on the
// stream, and that memory must stay valid until the stream gets there. With any other, the call
// waits for the stream and returns when the copy is done, so it cannot be captured in a graph.
#pragma once

#include "shoal/batch_view.hpp"
#include "shoal/error.hpp"
#include "shoal/executor.hpp"

namespace shoal {

/// to = from^T. `where` is a `gpu`, or `prepare` of one.
void upload_transposed(executor where, input_batch from, output_batch to);
void download_transposed(executor where, input_batch from, output_batch to);

}  // namespace shoal
