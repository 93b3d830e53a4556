#include "cuda/driver.hpp"

#include "shoal/executor.hpp"

namespace shoal::detail::cuda {

driver_api::driver_api() {
  CUdevice device = 0;
  CUresult code = init.call(0);
  if (code == CUDA_SUCCESS) code = device_get.call(&device, 0);
  if (code != CUDA_SUCCESS) throw error("starting the driver failed with " + words(code));
}

std::string driver_api::words(CUresult code) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name.call(code, &name) != CUDA_SUCCESS ||
      error_string.call(code, &text) != CUDA_SUCCESS) {
    return "driver status " + std::to_string(code);
  }
  return std::string(name) + ": " + text;
}

void driver_api::fail(const std::string& call, CUresult code) {
  throw error("shoal: " + call + " failed with " + driver().words(code));
}

const driver_api* driver_if_usable() {
  const auto& loaded = load_attempt<driver_api>::once();
  return loaded.api ? &*loaded.api : nullptr;
}

const driver_api& driver() {
  if (const driver_api* api = driver_if_usable()) return *api;
  throw error("shoal: no GPU is available: " + load_attempt<driver_api>::once().failure);
}

}  // namespace shoal::detail::cuda

bool shoal::gpu_available() { return detail::cuda::driver_if_usable() != nullptr; }
