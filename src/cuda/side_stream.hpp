// A second stream, for the part of a call's work that overlaps the rest.
#pragma once

#include <memory>

#include "cuda/stream_handles.hpp"

namespace shoal::detail::cuda {

/// Successive calls on one stream get the same one, because a queue of them that each left a stream
/// waiting would slow the bus. Calls on different streams never share, so none waits for another.
/// The scope must outlive the result.
std::shared_ptr<const own_stream> side_stream(const context_scope& scope, gpu beside);

}  // namespace shoal::detail::cuda
