// The CUDA driver, loaded at first use.
#pragma once

#include <cuda.h>

#include "cuda/library.hpp"

namespace shoal::detail::cuda {

class driver_api {
  /// Calling one throws on failure; `call` is the bare function.
  template <class Function>
  struct checked : entry_point<Function> {
    template <class... Args>
    void operator()(Args... args) const {
      if (const CUresult code = this->call(args...); code != CUDA_SUCCESS) fail(this->name, code);
    }
  };

 public:
  driver_api();

  [[noreturn]] static void fail(const std::string& call, CUresult code);
  std::string words(CUresult code) const;

  library from = open_library({"libcuda.so.1"});
  SHOAL_ENTRY_POINT(init, cuInit);
  SHOAL_ENTRY_POINT(version, cuDriverGetVersion);
  SHOAL_ENTRY_POINT(error_name, cuGetErrorName);
  SHOAL_ENTRY_POINT(error_string, cuGetErrorString);
  SHOAL_ENTRY_POINT(device_get, cuDeviceGet);
  SHOAL_ENTRY_POINT(device_name, cuDeviceGetName);
  SHOAL_ENTRY_POINT(device_attribute, cuDeviceGetAttribute);
  SHOAL_ENTRY_POINT(retain_primary, cuDevicePrimaryCtxRetain);
  SHOAL_ENTRY_POINT(primary_state, cuDevicePrimaryCtxGetState);
  SHOAL_ENTRY_POINT(current_context, cuCtxGetCurrent);
  SHOAL_ENTRY_POINT(push_context, cuCtxPushCurrent);
  SHOAL_ENTRY_POINT(pop_context, cuCtxPopCurrent);
  SHOAL_ENTRY_POINT(context_id, cuCtxGetId);
  SHOAL_ENTRY_POINT(context_device, cuCtxGetDevice);
  SHOAL_ENTRY_POINT(stream_context, cuStreamGetCtx);
  SHOAL_ENTRY_POINT(stream_id, cuStreamGetId);
  SHOAL_ENTRY_POINT(stream_synchronize, cuStreamSynchronize);
  SHOAL_ENTRY_POINT(stream_is_capturing, cuStreamIsCapturing);
  SHOAL_ENTRY_POINT(exchange_capture_mode, cuThreadExchangeStreamCaptureMode);
  SHOAL_ENTRY_POINT(pointer_attribute, cuPointerGetAttribute);
  SHOAL_ENTRY_POINT(allocate, cuMemAllocAsync);
  SHOAL_ENTRY_POINT(create_pool, cuMemPoolCreate);
  SHOAL_ENTRY_POINT(set_pool_attribute, cuMemPoolSetAttribute);
  SHOAL_ENTRY_POINT(allocate_from, cuMemAllocFromPoolAsync);
  SHOAL_ENTRY_POINT(fill_bytes, cuMemsetD8Async);
  SHOAL_ENTRY_POINT(release, cuMemFreeAsync);
  SHOAL_ENTRY_POINT(copy, cuMemcpyAsync);
  SHOAL_ENTRY_POINT(copy_lines, cuMemcpy2DAsync);
  SHOAL_ENTRY_POINT(memory_info, cuMemGetInfo);
  SHOAL_ENTRY_POINT(allocate_now, cuMemAlloc);
  SHOAL_ENTRY_POINT(release_now, cuMemFree);
  SHOAL_ENTRY_POINT(load_module, cuModuleLoadData);
  SHOAL_ENTRY_POINT(module_function, cuModuleGetFunction);
  SHOAL_ENTRY_POINT(function_attribute, cuFuncGetAttribute);
  SHOAL_ENTRY_POINT(set_function_attribute, cuFuncSetAttribute);
  SHOAL_ENTRY_POINT(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor);
  SHOAL_ENTRY_POINT(launch, cuLaunchKernel);
  SHOAL_ENTRY_POINT(launch_together, cuLaunchCooperativeKernel);
  SHOAL_ENTRY_POINT(create_stream, cuStreamCreateWithPriority);
  SHOAL_ENTRY_POINT(destroy_stream, cuStreamDestroy);
  SHOAL_ENTRY_POINT(create_event, cuEventCreate);
  SHOAL_ENTRY_POINT(destroy_event, cuEventDestroy);
  SHOAL_ENTRY_POINT(record_event, cuEventRecord);
  SHOAL_ENTRY_POINT(wait_for_event, cuStreamWaitEvent);
  SHOAL_ENTRY_POINT(allocate_pinned, cuMemHostAlloc);
};

/// Throws, with the reason, when there is no usable GPU.
const driver_api& driver();

/// Null when there is none.
const driver_api* driver_if_usable();

inline CUdeviceptr address_of(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }

}  // namespace shoal::detail::cuda
