#include "cuda/context.hpp"

#include <array>
#include <atomic>

namespace shoal::detail::cuda {
namespace {

CUcontext current() {
  CUcontext context = nullptr;
  driver().current_context(&context);
  return context;
}

CUcontext primary() {
  // Retained for good, and again after a device reset has left it inactive.
  static std::atomic<CUcontext> retained{nullptr};
  CUdevice device = 0;
  driver().device_get(&device, 0);
  unsigned flags = 0;
  int active = 0;
  driver().primary_state(device, &flags, &active);
  CUcontext context = retained;
  if (context == nullptr || active == 0) {
    driver().retain_primary(&context, device);
    retained = context;
  }
  return context;
}

CUcontext context_of(CUstream stream, CUcontext outer) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    return outer != nullptr ? outer : primary();
  CUcontext context = nullptr;
  driver().stream_context(stream, &context);
  return context;
}

}  // namespace

bool is_capturing(gpu device) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  driver().stream_is_capturing(device.stream, &capture);
  return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUdevice current_device() {
  CUdevice device = 0;
  driver().context_device(&device);
  return device;
}

context_scope::context_scope(gpu device) : outer_(current()) {
  enter(context_of(device.stream, outer_));
}

context_scope::context_scope(CUcontext context) : outer_(current()) { enter(context); }

void context_scope::enter(CUcontext context) {
  if (context != outer_) driver().push_context(context);
  context_ = context;
}

context_scope::~context_scope() {
  CUcontext popped = nullptr;
  if (context_ != outer_) driver_if_usable()->pop_context.call(&popped);
}

unsigned long long context_scope::id() const {
  unsigned long long value = 0;
  driver().context_id(context_, &value);
  return value;
}

int device_attribute(CUdevice_attribute which) {
  int value = 0;
  driver().device_attribute(&value, which, current_device());
  return value;
}

device_limits current_limits() {
  return {10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

}  // namespace shoal::detail::cuda

namespace shoal {

std::string name(gpu device) {
  using namespace detail::cuda;
  const context_scope scope(device);
  std::array<char, 256> text{};
  driver().device_name(text.data(), static_cast<int>(text.size()) - 1, current_device());
  return text.data();
}

void synchronize(gpu device) {
  const detail::cuda::context_scope scope(device);
  detail::cuda::driver().stream_synchronize(device.stream);
}

}  // namespace shoal
