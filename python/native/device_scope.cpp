#include "device_scope.hpp"

#include <map>
#include <mutex>

namespace shoal::python {

#ifdef SHOAL_HAS_CUDA
namespace {

using detail::cuda::driver;

bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/// The current context if it is on that device, else the device's primary, retained for good.
CUcontext context_on(int ordinal) {
  CUdevice wanted = 0;
  CUcontext current = nullptr;
  driver().device_get(&wanted, ordinal);
  driver().current_context(&current);
  if (current != nullptr) {
    CUdevice device = 0;
    driver().context_device(&device);
    if (device == wanted) return current;
  }
  static std::mutex guard;
  static std::map<int, CUcontext> primaries;
  const std::scoped_lock lock(guard);
  CUcontext& primary = primaries[ordinal];
  if (primary == nullptr) driver().retain_primary(&primary, wanted);
  return primary;
}

}  // namespace
#endif

device_scope::device_scope(int device, std::uintptr_t stream) {
  if (device < 0) return;
  where_ = gpu{reinterpret_cast<CUstream_st*>(stream)};  // NOLINT(performance-no-int-to-ptr)
#ifdef SHOAL_HAS_CUDA
  if (is_default(where_.device().stream)) context_.emplace(context_on(device));
#endif
}

}  // namespace shoal::python
