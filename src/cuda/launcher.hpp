// A schedule with its kernels loaded, and the queueing of them.
#pragma once

#include "cuda/modules.hpp"
#include "cuda/schedule.hpp"

namespace shoal::detail::cuda {

class launcher {
 public:
  /// Compiles and loads the kernels. The launcher is good for as long as the scope's context lives.
  launcher(const context_scope& scope, modules& loaded, const schedule& steps);

  /// Queues a job that is alike to the schedule's, unless `where` only prepares.
  void run(const context_scope& scope, const job& work, executor where) const;

 private:
  index_t block_bytes() const;
  index_t shared_bytes() const;
  index_t resident_blocks(const device_limits& device) const;

  schedule steps_;
  CUfunction fast_ = nullptr;
  CUfunction general_ = nullptr;
  CUfunction merge_ = nullptr;
  index_t general_blocks_ = 0;
};

/// Runs a job by its best schedule.
void run_directly(const context_scope& scope, const job& work, executor where);

}  // namespace shoal::detail::cuda
