// `shoal::check(call)` turns a failed CUDA, NVRTC, cuBLAS or cuSOLVER status into a readable
// `shoal::error`. It includes no vendor header: it knows each status type by its enumerators, and
// asks the library that the caller already links for the words.
#pragma once

#include <string>
#include <string_view>

#include "shoal/error.hpp"

namespace shoal {
namespace detail {

template <class E>
std::string cusolver_words(E code) {
  switch (code) {
    case E::CUSOLVER_STATUS_NOT_INITIALIZED:
      return "CUSOLVER_STATUS_NOT_INITIALIZED: the handle was not created";
    case E::CUSOLVER_STATUS_ALLOC_FAILED:
      return "CUSOLVER_STATUS_ALLOC_FAILED: out of memory";
    case E::CUSOLVER_STATUS_INVALID_VALUE:
      return "CUSOLVER_STATUS_INVALID_VALUE: an argument is out of range";
    case E::CUSOLVER_STATUS_ARCH_MISMATCH:
      return "CUSOLVER_STATUS_ARCH_MISMATCH: this GPU lacks a needed feature";
    case E::CUSOLVER_STATUS_MAPPING_ERROR:
      return "CUSOLVER_STATUS_MAPPING_ERROR: GPU memory could not be accessed";
    case E::CUSOLVER_STATUS_EXECUTION_FAILED:
      return "CUSOLVER_STATUS_EXECUTION_FAILED: a kernel failed to run";
    case E::CUSOLVER_STATUS_INTERNAL_ERROR:
      return "CUSOLVER_STATUS_INTERNAL_ERROR: an internal operation failed";
    case E::CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED:
      return "CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED: the routine does not take this matrix "
             "type";
    case E::CUSOLVER_STATUS_NOT_SUPPORTED:
      return "CUSOLVER_STATUS_NOT_SUPPORTED: this combination of arguments is not supported";
    case E::CUSOLVER_STATUS_ZERO_PIVOT:
      return "CUSOLVER_STATUS_ZERO_PIVOT: a pivot is zero";
    case E::CUSOLVER_STATUS_INVALID_WORKSPACE:
      return "CUSOLVER_STATUS_INVALID_WORKSPACE: the workspace is too small or misaligned";
    default:
      return "cuSOLVER status " + std::to_string(static_cast<int>(code));
  }
}

template <class E>
std::string status_words(E code) {
  if constexpr (requires { E::cudaSuccess; }) {
    return std::string(cudaGetErrorName(code)) + ": " + cudaGetErrorString(code);
  } else if constexpr (requires { E::CUDA_SUCCESS; }) {
    const char* name = nullptr;
    const char* text = nullptr;
    cuGetErrorName(code, &name);
    cuGetErrorString(code, &text);
    if (name == nullptr || text == nullptr) return "driver status " + std::to_string(code);
    return std::string(name) + ": " + text;
  } else if constexpr (requires { E::NVRTC_SUCCESS; }) {
    return nvrtcGetErrorString(code);
  } else if constexpr (requires { E::CUBLAS_STATUS_SUCCESS; }) {
    return std::string(cublasGetStatusName(code)) + ": " + cublasGetStatusString(code);
  } else {
    static_assert(
        requires { E::CUSOLVER_STATUS_SUCCESS; },
        "shoal::check takes a CUDA runtime, CUDA driver, NVRTC, cuBLAS or cuSOLVER status");
    return cusolver_words(code);
  }
}

}  // namespace detail

/// Throws unless `code` means success. The message holds `call`, the place, and the status in
/// words.
template <class Status>
void check(Status code, std::string_view call = "a call", const char* file = __builtin_FILE(),
           int line = __builtin_LINE()) {
  if (static_cast<int>(code) == 0) return;
  throw error(std::string(call) + " at " + file + ":" + std::to_string(line) + " failed with " +
              detail::status_words(code));
}

}  // namespace shoal
