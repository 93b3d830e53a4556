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
  void enter(CUcontext context);

  CUcontext outer_;
  CUcontext context_ = nullptr;
};

/// Setting things up queues nothing, so it need not disturb a capture under way in any thread.
class relaxed_capture {
 public:
  relaxed_capture() { api_.exchange_capture_mode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { api_.exchange_capture_mode.call(&mode_); }

 private:
  const driver_api& api_ = driver();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Whether the stream is being captured into a graph.
bool is_capturing(gpu device);

CUdevice current_device();

/// Of the current context's device.
int device_attribute(CUdevice_attribute which);
device_limits current_limits();

}  // namespace shoal::detail::cuda
