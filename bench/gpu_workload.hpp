// A workload in device memory.
#pragma once

#include "shoal/device_array.hpp"
#include "workload.hpp"

namespace shoal::bench {

/// `size` bytes, filled with copies of a pool.
device_array<std::byte> repeated_on_device(const std::vector<std::byte>& pool, std::size_t size);

class gpu_workload {
 public:
  explicit gpu_workload(const workload& work);

  buffers at();
  /// Sets every result to NaN.
  void poison();
  /// Checks the statuses and the solutions; returns the worst residual ratio. `who` names their
  /// author in an error.
  double check(const std::string& who = "Shoal") const;

 private:
  const workload& work_;
  device_array<std::byte> a_, b_, x_, rss_;
  device_array<int> ranks_;
  device_array<status> statuses_;
};

}  // namespace shoal::bench
