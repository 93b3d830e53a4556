// Doing the slow work on the host for many rows at once, before any is timed on the GPU.
#pragma once

#include <memory>

#include "workload.hpp"

namespace shoal::bench {

class prepared_rows {
 public:
  /// Makes each row's problems and compiles its kernels, on every core. A row that fails here
  /// fails again when it is taken or run, and is reported then.
  explicit prepared_rows(const std::vector<row>& rows);

  /// Hands over row i's problems, so that their memory is freed after their turn.
  std::unique_ptr<workload> take(std::size_t i);

 private:
  std::vector<row> rows_;
  std::vector<std::unique_ptr<workload>> workloads_;
};

}  // namespace shoal::bench
