// cuBLAS and cuSOLVER, loaded at first use. The few functions that Shoal calls are declared here,
// so that it builds with a toolkit that lacks them; a test holds the constants to NVIDIA's headers.
#pragma once

#include <library_types.h>

#include <array>
#include <cstdint>

#include "cuda/context.hpp"

namespace shoal::detail::cuda {

/// What NVIDIA advises for Hopper. With a workspace of its own, a call gives the same bits however
/// many streams are at work.
inline constexpr index_t blas_workspace_bytes = index_t{32} << 20;

inline cudaDataType data_type(scalar_type type) {
  static constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  return types.at(static_cast<std::size_t>(type));
}

struct blas_constants {
  static constexpr int plain = 0, transposed = 1, adjoint = 2;
  static constexpr int lower = 0, upper = 1;
  static constexpr int left = 0, right = 1;
  static constexpr int with_vectors = 1;
  static constexpr int non_unit = 0, unit = 1;
};

enum class solver_status {
  CUSOLVER_STATUS_NOT_INITIALIZED = 1,
  CUSOLVER_STATUS_ALLOC_FAILED = 2,
  CUSOLVER_STATUS_INVALID_VALUE = 3,
  CUSOLVER_STATUS_ARCH_MISMATCH = 4,
  CUSOLVER_STATUS_MAPPING_ERROR = 5,
  CUSOLVER_STATUS_EXECUTION_FAILED = 6,
  CUSOLVER_STATUS_INTERNAL_ERROR = 7,
  CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8,
  CUSOLVER_STATUS_NOT_SUPPORTED = 9,
  CUSOLVER_STATUS_ZERO_PIVOT = 10,
  CUSOLVER_STATUS_INVALID_WORKSPACE = 31,
};

/// Calling one throws on failure, with the words that Api has for the status.
template <class Api, class... Args>
class vendor_function {
 public:
  vendor_function(const library& from, std::string name)
      : name_(std::move(name)), call_(reinterpret_cast<int (*)(Args...)>(from.symbol(name_))) {}

  void operator()(Args... args) const {
    if (const int code = call_(args...); code != 0)
      throw error("shoal: " + name_ + " failed with " + Api::words(code));
  }

 private:
  std::string name_;
  int (*call_)(Args...);
};

struct cublas_api {
  template <class... Args>
  using function = vendor_function<cublas_api, Args...>;
  using in = const void*;
  using gemm_function = function<void*, int, int, int, int, int, in, in, int, long long, in, int,
                                 long long, in, void*, int, long long, int>;
  using herk_function = function<void*, int, int, int, int, in, in, int, in, void*, int>;
  using trsm_function = function<void*, int, int, int, int, int, int, in, in, int, void*, int>;

  static std::string words(int code);

  library from = open_library(usable_versions("libcublas.so."));
  function<void**> create{from, "cublasCreate_v2"};
  function<void*, CUstream> set_stream{from, "cublasSetStream_v2"};
  function<void*, void*, std::size_t> set_workspace{from, "cublasSetWorkspace_v2"};
  std::array<gemm_function, 4> gemm = in_each_type<gemm_function>("gemmStridedBatched");
  std::array<herk_function, 4> herk{{{from, "cublasSsyrk_v2"},
                                     {from, "cublasDsyrk_v2"},
                                     {from, "cublasCherk_v2"},
                                     {from, "cublasZherk_v2"}}};
  std::array<trsm_function, 4> trsm = in_each_type<trsm_function>("trsm_v2");

 private:
  template <class Function>
  std::array<Function, 4> in_each_type(const std::string& name) const {
    return {{{from, "cublasS" + name},
             {from, "cublasD" + name},
             {from, "cublasC" + name},
             {from, "cublasZ" + name}}};
  }
};

struct cusolver_api {
  // Both take the handle and its parameters first, and the type to compute in before the workspace.
  template <class... Args>
  using factorisation = vendor_function<cusolver_api, void*, void*, Args..., cudaDataType, void*,
                                        std::size_t, void*, std::size_t, int*>;
  template <class... Args>
  using query = vendor_function<cusolver_api, void*, void*, Args..., cudaDataType, std::size_t*,
                                std::size_t*>;
  using size = std::int64_t;

  static std::string words(int code);

  library from = open_library(usable_versions("libcusolver.so.", 1));
  vendor_function<cusolver_api, void**> create{from, "cusolverDnCreate"};
  vendor_function<cusolver_api, void**> create_parameters{from, "cusolverDnCreateParams"};
  vendor_function<cusolver_api, void*, CUstream> set_stream{from, "cusolverDnSetStream"};
  query<int, size, cudaDataType, void*, size> potrf_bytes{from, "cusolverDnXpotrf_bufferSize"};
  factorisation<int, size, cudaDataType, void*, size> potrf{from, "cusolverDnXpotrf"};
  query<size, size, cudaDataType, void*, size> getrf_bytes{from, "cusolverDnXgetrf_bufferSize"};
  factorisation<size, size, cudaDataType, void*, size, void*> getrf{from, "cusolverDnXgetrf"};
  query<size, size, cudaDataType, void*, size, cudaDataType, void*> geqrf_bytes{
      from, "cusolverDnXgeqrf_bufferSize"};
  factorisation<size, size, cudaDataType, void*, size, cudaDataType, void*> geqrf{
      from, "cusolverDnXgeqrf"};
  template <template <class...> class Form>
  using for_syevd = Form<int, int, size, cudaDataType, void*, size, cudaDataType, void*>;
  for_syevd<query> syevd_bytes{from, "cusolverDnXsyevd_bufferSize"};
  for_syevd<factorisation> syevd{from, "cusolverDnXsyevd"};
};

/// The sole use of a context's cuBLAS and cuSOLVER handles, set to a stream. They are made when
/// first asked for, and go back to the context's stock at the end.
class vendor_handles {
 public:
  vendor_handles(const context_scope& scope, gpu device);
  vendor_handles(const vendor_handles&) = delete;
  vendor_handles& operator=(const vendor_handles&) = delete;
  ~vendor_handles();

  void* blas();
  void* solver();
  void* solver_parameters() const { return held_.parameters; }

  struct set {
    void *blas = nullptr, *solver = nullptr, *parameters = nullptr;
  };

 private:
  void take_from_stock();

  unsigned long long context_;
  gpu device_;
  set held_;
  bool blas_ready_ = false, solver_ready_ = false;
};

/// These throw if the library cannot be loaded.
template <class Api>
const Api& loaded_api() {
  const auto& attempt = load_attempt<Api>::once();
  if (!attempt.api) throw error("shoal: " + attempt.failure);
  return *attempt.api;
}
const cublas_api& cublas();
const cusolver_api& cusolver();

}  // namespace shoal::detail::cuda
