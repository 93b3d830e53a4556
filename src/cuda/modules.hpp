// Kernels loaded in a context. Each is compiled or read from disk once, however many threads ask.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "cuda/context.hpp"
#include "cuda/kernel_spec.hpp"

namespace shoal::detail::cuda {

class modules {
 public:
  /// Of the scope's context, which stays current while they are used.
  static modules& of(const context_scope& scope);

  const device_limits& device() const { return device_; }
  CUfunction function(const kernel_spec& spec);
  /// The same for two kernels, which are compiled side by side if both are new.
  std::pair<CUfunction, CUfunction> functions(const context_scope& scope, const kernel_spec& first,
                                              const kernel_spec& second);

  /// Compiles any source over Shoal's headers, and allows the kernel all the shared memory.
  CUfunction load(const std::string& source, const std::string& entry_name) const;

 private:
  struct entry {
    std::mutex loading;
    std::atomic<CUfunction> function = nullptr;
  };

  entry& entry_for(const kernel_spec& spec);

  device_limits device_ = current_limits();
  std::mutex lookup_;
  std::map<kernel_spec, entry> entries_;
};

}  // namespace shoal::detail::cuda
