// Kernels loaded in a context. Each is compiled or read from disk once, however many threads ask.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "cuda/context.hpp"
#include "cuda/kernel_spec.hpp"

namespace shoal::detail::cuda {

class modules {
 public:
  /// Of the scope's context, which stays current while they are used.
  static modules& of(const context_scope& scope);

  const device_limits& device() const { return device_; }
  CUfunction function(const kernel_spec& spec);

  /// Compiles any source over Shoal's headers, and allows the kernel all the shared memory.
  CUfunction load(const std::string& source, const std::string& entry_name) const;

 private:
  struct entry {
    std::mutex loading;
    std::atomic<CUfunction> function = nullptr;
  };

  device_limits device_ = current_limits();
  std::mutex lookup_;
  std::map<kernel_spec, entry> entries_;
};

}  // namespace shoal::detail::cuda
