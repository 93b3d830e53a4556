#include "gpu_peers.hpp"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <cmath>
#include <memory>
#include <tuple>

#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "shoal/check.hpp"

namespace shoal::bench {
namespace {

/// An operand that the vendor overwrites, with its array of pointers.
template <class T>
class working_copy {
 public:
  working_copy(const std::vector<std::byte>& pool, std::size_t size, index_t count)
      : original_(repeated_on_device(pool, size)), copy_(gpu{}, size) {
    std::vector<T*> addresses(count);
    for (index_t p = 0; p < count; ++p) {
      addresses[p] = reinterpret_cast<T*>(copy_.data() + p * (size / count));
    }
    pointers_ = to_device(gpu{}, addresses);
  }

  void restore() {
    check(cudaMemcpyAsync(copy_.data(), original_.data(), copy_.size(), cudaMemcpyDeviceToDevice),
          "cudaMemcpyAsync");
  }
  T* problem(index_t p) {
    return reinterpret_cast<T*>(copy_.data() + p * (copy_.size() / pointers_.size()));
  }
  T** pointers() { return pointers_.data(); }
  std::vector<std::byte> contents() const { return to_host(copy_); }

 private:
  device_array<std::byte> original_, copy_;
  device_array<T*> pointers_;
};

template <class Handle, class Status>
auto make_handle(Status (*create)(Handle**), Status (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  check(create(&handle), "creating a vendor handle");
  return std::unique_ptr<Handle, Status (*)(Handle*)>(handle, destroy);
}

/// The vendor's functions for one type.
template <class T>
auto functions() {
  if constexpr (std::is_same_v<T, float>) {
    return std::make_tuple(cusolverDnSpotrfBatched, cusolverDnSpotrsBatched, cublasSgetrfBatched,
                           cublasSgetrsBatched, cublasSgelsBatched, cusolverDnSormqr, cublasStrsv,
                           CUDA_R_32F, CUBLAS_OP_T);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::make_tuple(cusolverDnDpotrfBatched, cusolverDnDpotrsBatched, cublasDgetrfBatched,
                           cublasDgetrsBatched, cublasDgelsBatched, cusolverDnDormqr, cublasDtrsv,
                           CUDA_R_64F, CUBLAS_OP_T);
  } else if constexpr (std::is_same_v<T, cuComplex>) {
    return std::make_tuple(cusolverDnCpotrfBatched, cusolverDnCpotrsBatched, cublasCgetrfBatched,
                           cublasCgetrsBatched, cublasCgelsBatched, cusolverDnCunmqr, cublasCtrsv,
                           CUDA_C_32F, CUBLAS_OP_C);
  } else {
    return std::make_tuple(cusolverDnZpotrfBatched, cusolverDnZpotrsBatched, cublasZgetrfBatched,
                           cublasZgetrsBatched, cublasZgelsBatched, cusolverDnZunmqr, cublasZtrsv,
                           CUDA_C_64F, CUBLAS_OP_C);
  }
}

template <class T>
auto batched_trsm() {
  if constexpr (std::is_same_v<T, float>) return cublasStrsmBatched;
  if constexpr (std::is_same_v<T, double>) return cublasDtrsmBatched;
  if constexpr (std::is_same_v<T, cuComplex>) return cublasCtrsmBatched;
  if constexpr (std::is_same_v<T, cuDoubleComplex>) return cublasZtrsmBatched;
}

template <class T>
T one() {
  if constexpr (std::is_floating_point_v<T>) {
    return 1;
  } else {
    return {1, 0};
  }
}

template <class T>
class peer {
 public:
  explicit peer(const workload& work) : work_(work) {}

  double time(peer_form form, bool with_copy, int repeats) {
    const auto restore = [&] {
      a_.restore();
      b_.restore();
    };
    const auto run = [&] {
      if (with_copy) restore();
      form == peer_form::batched ? run_batched() : run_one_by_one();
    };
    const double taken =
        with_copy ? milliseconds(repeats, run) : milliseconds(repeats, run, restore);
    work_.check("the vendor", b_.contents(), m_, layout::col_major);
    return taken;
  }

 private:
  void run_batched() {
    const auto [potrf, potrs, getrf, getrs, gels, ormqr, trsv, type, adjoint] = functions<T>();
    int info = 0;
    auto* const pivots = reinterpret_cast<int*>(pivots_.data());
    if (what_ == routine::lstsq) {
      check(gels(blas_.get(), CUBLAS_OP_N, m_, n_, k_, a_.pointers(), m_, b_.pointers(), m_, &info,
                 infos_.data(), count_),
            "gelsBatched");
    } else if (what_ == routine::solve) {
      check(getrf(blas_.get(), n_, a_.pointers(), n_, pivots, infos_.data(), count_),
            "getrfBatched");
      check(getrs(blas_.get(), CUBLAS_OP_N, n_, k_, a_.pointers(), n_, pivots, b_.pointers(), n_,
                  &info, count_),
            "getrsBatched");
    } else {
      check(potrf(solver_.get(), lower_, n_, a_.pointers(), n_, infos_.data(), count_),
            "potrfBatched");
      if (k_ == 1) {
        check(potrs(solver_.get(), lower_, n_, 1, a_.pointers(), n_, b_.pointers(), n_,
                    infos_.data(), count_),
              "potrsBatched");
      } else {
        substitute(CUBLAS_OP_N);
        substitute(adjoint);
      }
    }
  }

  void substitute(cublasOperation_t operation) {
    const T scale = one<T>();
    check(batched_trsm<T>()(blas_.get(), CUBLAS_SIDE_LEFT, lower_, operation, CUBLAS_DIAG_NON_UNIT,
                            n_, k_, &scale, a_.pointers(), n_, b_.pointers(), n_, count_),
          "trsmBatched");
  }

  void run_one_by_one() {
    const auto [potrf, potrs, getrf, getrs, gels, ormqr, trsv, type, adjoint] = functions<T>();
    // More than any of them asks for.
    if (room_.size() == 0) room_ = device_array<T>(gpu{}, 2 * std::size_t{1} * m_ * n_ + (1 << 24));
    const std::size_t bytes = room_.size() * sizeof(T);
    cusolverDnHandle_t s = solver_.get();
    cusolverDnParams_t p = parameters_.get();
    int* const info = infos_.data();
    for (int i = 0; i < count_; ++i) {
      T* const a = a_.problem(i);
      T* const b = b_.problem(i);
      if (what_ == routine::lstsq) {
        check(cusolverDnXgeqrf(s, p, m_, n_, type, a, m_, type, tau_.data(), type, room_.data(),
                               bytes, host_room_.data(), host_room_.size(), info),
              "geqrf");
        check(ormqr(s, CUBLAS_SIDE_LEFT, adjoint, m_, 1, n_, a, m_, tau_.data(), b, m_,
                    room_.data(), static_cast<int>(room_.size()), info),
              "ormqr");
        check(trsv(blas_.get(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n_, a,
                   m_, b, 1),
              "trsv");
      } else if (what_ == routine::solve) {
        check(cusolverDnXgetrf(s, p, n_, n_, type, a, n_, pivots_.data(), type, room_.data(), bytes,
                               host_room_.data(), host_room_.size(), info),
              "getrf");
        check(cusolverDnXgetrs(s, p, CUBLAS_OP_N, n_, 1, type, a, n_, pivots_.data(), type, b, n_,
                               info),
              "getrs");
      } else {
        check(cusolverDnXpotrf(s, p, lower_, n_, type, a, n_, type, room_.data(), bytes,
                               host_room_.data(), host_room_.size(), info),
              "potrf");
        check(cusolverDnXpotrs(s, p, lower_, n_, 1, type, a, n_, type, b, n_, info), "potrs");
      }
    }
  }

  static constexpr cublasFillMode_t lower_ = CUBLAS_FILL_MODE_LOWER;

  const workload& work_;
  routine what_ = work_.shape().what;
  int m_ = static_cast<int>(work_.shape().m), n_ = static_cast<int>(work_.shape().n);
  int k_ = static_cast<int>(work_.shape().k), count_ = static_cast<int>(work_.shape().count);
  working_copy<T> a_{work_.pool_a(layout::col_major), work_.bytes(m_, n_), count_};
  working_copy<T> b_{work_.pool_b(layout::col_major), work_.bytes(m_, k_), count_};
  device_array<int> infos_ = device_array<int>(gpu{}, count_);
  device_array<std::int64_t> pivots_ = device_array<std::int64_t>(gpu{}, index_t{n_} * count_);
  device_array<T> tau_ = device_array<T>(gpu{}, n_), room_;
  std::vector<std::byte> host_room_ = std::vector<std::byte>(1 << 22);
  decltype(make_handle(cublasCreate, cublasDestroy)) blas_ =
      make_handle(cublasCreate, cublasDestroy);
  decltype(make_handle(cusolverDnCreate, cusolverDnDestroy)) solver_ =
      make_handle(cusolverDnCreate, cusolverDnDestroy);
  decltype(make_handle(cusolverDnCreateParams, cusolverDnDestroyParams)) parameters_ =
      make_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
};

}  // namespace

double vendor_milliseconds(const workload& work, peer_form form, bool with_copy, int repeats) {
  const row& r = work.shape();
  if (r.k != 1 && form == peer_form::one_by_one) return NAN;
  if (r.type == scalar_type::f32) return peer<float>(work).time(form, with_copy, repeats);
  if (r.type == scalar_type::f64) return peer<double>(work).time(form, with_copy, repeats);
  if (r.type == scalar_type::c64) return peer<cuComplex>(work).time(form, with_copy, repeats);
  return peer<cuDoubleComplex>(work).time(form, with_copy, repeats);
}

}  // namespace shoal::bench
