// A second stream, for the part of a call's work that overlaps the rest.
#pragma once

#include <memory>

#include "cuda/stream_handles.hpp"

namespace shoal::detail::cuda {

/// A context keeps the latest for further calls beside the same stream, because a queue of calls
/// that each left a stream waiting would slow the bus. A call beside any other gets a new one, so
/// that neither waits for the other. The scope must outlive the result.
std::shared_ptr<const own_stream> side_stream(const context_scope& scope, gpu beside);

}  // namespace shoal::detail::cuda
