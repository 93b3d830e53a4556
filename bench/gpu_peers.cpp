#include "gpu_peers.hpp"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <cmath>
#include <memory>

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

template <class T, class Potrf, class Potrs, class Gels>
double time_vendor(const workload& work, Potrf potrf, Potrs potrs, Gels gels) {
  const row& r = work.shape();
  const auto m = static_cast<int>(r.m);
  const auto n = static_cast<int>(r.n);
  const auto count = static_cast<int>(r.count);
  working_copy<T> a(work.pool_a(layout::col_major), work.bytes(r.m, r.n), r.count);
  working_copy<T> b(work.pool_b(layout::col_major), work.bytes(r.m, r.k), r.count);
  device_array<int> infos(gpu{}, r.count);
  const auto blas = make_handle(cublasCreate, cublasDestroy);
  const auto solver = make_handle(cusolverDnCreate, cusolverDnDestroy);

  const auto run = [&] {
    if (r.what == routine::lstsq) {
      int info = 0;
      check(gels(blas.get(), CUBLAS_OP_N, m, n, static_cast<int>(r.k), a.pointers(), m,
                 b.pointers(), m, &info, infos.data(), count),
            "gelsBatched");
      return;
    }
    check(potrf(solver.get(), CUBLAS_FILL_MODE_LOWER, n, a.pointers(), n, infos.data(), count),
          "potrfBatched");
    check(potrs(solver.get(), CUBLAS_FILL_MODE_LOWER, n, 1, a.pointers(), n, b.pointers(), n,
                infos.data(), count),
          "potrsBatched");
  };
  const double time = milliseconds(7, run, [&] {
    a.restore();
    b.restore();
  });
  work.check("the vendor", b.contents(), r.m, layout::col_major);
  return time;
}

}  // namespace

double vendor_milliseconds(const workload& work) {
  if (work.shape().what == routine::solve_spd && work.shape().k != 1) return NAN;
  switch (work.shape().type) {
    case scalar_type::f32:
      return time_vendor<float>(work, cusolverDnSpotrfBatched, cusolverDnSpotrsBatched,
                                cublasSgelsBatched);
    case scalar_type::f64:
      return time_vendor<double>(work, cusolverDnDpotrfBatched, cusolverDnDpotrsBatched,
                                 cublasDgelsBatched);
    case scalar_type::c64:
      return time_vendor<cuComplex>(work, cusolverDnCpotrfBatched, cusolverDnCpotrsBatched,
                                    cublasCgelsBatched);
    case scalar_type::c128:
      break;
  }
  return time_vendor<cuDoubleComplex>(work, cusolverDnZpotrfBatched, cusolverDnZpotrsBatched,
                                      cublasZgelsBatched);
}

}  // namespace shoal::bench
