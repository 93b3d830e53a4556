// Host arrays on their way through the GPU: a call's budget, its progress, and its chunks or tiles.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "shoal/out_of_core.hpp"
#include "stack.hpp"

namespace shoal::python {

class stage;

/// shoal._native.Streaming, which serves one call of a public function.
class streaming {
 public:
  /// A negative `ordinal` stands for the current GPU. Without `on_gpu`, the same schedule runs in
  /// host memory. A lone problem of `tiled_bytes` goes in tiles even if it would fit whole.
  /// `scratch` takes a number of bytes, and returns an array of that many.
  streaming(bool on_gpu, int ordinal, index_t memory, index_t tiled_bytes,
            nanobind::callable progress, nanobind::callable scratch);

  /// Calls `work` on the whole of the call, without the GIL.
  void run(const std::function<void(const stage&)>& work);

  /// Host memory that lasts until the next request.
  void* scratch(index_t bytes);

  index_t chunks = 0;       ///< How many have been computed.
  index_t tiled_calls = 0;  ///< How many runs have gone in tiles.

 private:
  friend class stage;

  /// Runs Python's signal handlers too, so Ctrl-C throws from here.
  bool report(double done);

  bool on_gpu_;
  int ordinal_;
  index_t memory_, tiled_bytes_;
  nanobind::callable progress_, allocate_;
  output scratch_;
  double done_ = 0;
};

/// Does what a chunk body does, on host views, with the tiled routines.
using tiled_body = std::function<void(const stage&, std::span<const detail::any_batch>)>;

/// A share of a call's work.
class stage {
 public:
  explicit stage(streaming& owner) : owner_(&owner) {}

  streaming& owner() const { return *owner_; }
  /// From `begin` to `end`, where this one runs from 0 to `whole`.
  stage part(double begin, double end, double whole = 1) const;

  /// In chunks, or if there is a `tiled` and it suits, in tiles.
  void stream(std::span<const detail::streamed> operands, const detail::chunk_body& body,
              const tiled_body& tiled = {}) const;
  /// The options for a run that goes in tiles.
  out_of_core::options in_tiles() const;

 private:
  out_of_core::options options() const;

  streaming* owner_;
  double start_ = 0, length_ = 1;
};

/// Streams each run of the batch.
void stream_runs(streaming& pipeline, batch_shape batch, std::span<const stack> operands,
                 const detail::chunk_body& body, const tiled_body& tiled = {});

void define_streaming(nanobind::module_& module);

}  // namespace shoal::python
