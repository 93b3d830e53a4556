// Finding the context of a call, and the facts about its device.
#pragma once

#include "cuda/driver.hpp"
#include "cuda/plan.hpp"
#include "shoal/executor.hpp"

namespace shoal::detail::cuda {

/// Makes a context current while it lives: the stream's, else the current one, else the primary
/// context of device 0.
class context_scope {
 public:
  explicit context_scope(gpu device);
  explicit context_scope(CUcontext context);
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope();

  CUcontext get() const { return context_; }
  /// Never reused, not even after a device reset.
  unsigned long long id() const;

 private:
  CUcontext context_;
  bool pushed_ = false;
};

/// Of the current context's device.
int device_attribute(CUdevice_attribute which);
device_limits current_limits();

}  // namespace shoal::detail::cuda
