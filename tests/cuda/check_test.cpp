#include "shoal/check.hpp"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>
#include <nvrtc.h>

#include "support/errors.hpp"

namespace shoal::testing {
namespace {

TEST(check, names_the_call_the_place_and_the_status) {
  EXPECT_NO_THROW(check(cudaSuccess));
  EXPECT_NO_THROW(check(CUBLAS_STATUS_SUCCESS));
  expect_error("cudaMalloc at " __FILE__, [] { check(cudaErrorMemoryAllocation, "cudaMalloc"); });
  expect_error("cudaErrorMemoryAllocation: out of memory",
               [] { check(cudaErrorMemoryAllocation); });
  expect_error("CUBLAS_STATUS_INVALID_VALUE: ", [] { check(CUBLAS_STATUS_INVALID_VALUE); });
  expect_error("CUSOLVER_STATUS_ALLOC_FAILED: out of memory",
               [] { check(CUSOLVER_STATUS_ALLOC_FAILED); });
  expect_error("NVRTC_ERROR_INVALID_OPTION", [] { check(NVRTC_ERROR_INVALID_OPTION); });
}

}  // namespace
}  // namespace shoal::testing
