// eigh and svd of square matrices, with vectors, beside cuSOLVER's batched Jacobi routines.
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "reference/random.hpp"
#include "reference/ratios.hpp"
#include "shoal/check.hpp"
#include "shoal/toolbox.hpp"
#include "suites.hpp"

namespace shoal::bench {
namespace {

using reference::host_batch;
using reference::matrix;

/// The batch repeats this many random matrices, all of which are checked at its end.
constexpr index_t most_in_pool = 128;
/// Users report that XsyevBatched refuses batches much longer than this.
constexpr index_t most_for_syev = 1 << 14;

class spectral_workload {
 public:
  explicit spectral_workload(const row& r)
      : row_(r),
        pool_size_(std::min({r.count, most_in_pool, 1 + 100000 / (r.n * r.n)})),
        pool_(r.type, r.order, pool_size_, r.n, r.n) {
    reference::generator random(r.type, 1);
    for (index_t p = 0; p < pool_size_; ++p) {
      const matrix a = random.normal(r.n, r.n);
      pool_.set(p, r.what == routine::eigh ? a - a.adjoint() * -1 : a);
    }
    const auto first = pool_.bytes().begin();
    a_ = repeated_on_device({first, first + pool_size_ * matrix_bytes()}, u_.size());
  }

  void run() {
    const detail::any_batch values{
        values_.data(), real_type(row_.type), row_.count, row_.n, 1, row_.n, 1, 1};
    if (row_.what == routine::eigh) return batch_eigh(gpu{}, all(a_), values, all(u_), statuses_);
    batch_svd(gpu{}, all(a_), all(u_), values, all(vh_), statuses_);
  }

  /// Returns the worst residual ratio.
  double check_results() const {
    if (std::ranges::count(to_host(statuses_), status::ok) != row_.count)
      throw error(row_.name() + " failed");
    const host_batch u = last(u_, row_.type, row_.n);
    const host_batch vh = last(vh_, row_.type, row_.n);
    const host_batch values = last(values_, real_type(row_.type), 1);
    double worst = 0;
    for (index_t p = 0; p < pool_size_; ++p) {
      const matrix a = pool_.get((row_.count + p) % pool_size_);
      const matrix right = row_.what == routine::eigh ? u.get(p).adjoint() : vh.get(p);
      matrix diagonal(row_.n, row_.n);
      for (index_t i = 0; i < row_.n; ++i) diagonal(i, i) = values.get(p)(i);
      for (const double ratio : {reference::factor_ratio(a, u.get(p) * diagonal, right, row_.type),
                                 reference::orthogonality_ratio(u.get(p), row_.type),
                                 reference::orthogonality_ratio(right, row_.type)}) {
        if (!(ratio < reference::ratio_limit)) throw error(row_.name() + " gave a wrong result");
        worst = std::max(worst, ratio);
      }
    }
    return worst;
  }

  /// NaN for a type that the peers are not given. They overwrite the results.
  double vendor_milliseconds() {
    if (row_.type != scalar_type::f32) return NAN;
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle), "cusolverDnCreate");
    const std::shared_ptr<cusolverDnContext> owner(handle, cusolverDnDestroy);
    if (row_.what == routine::eigh) return std::min(time_syevj(handle), time_syev(handle));
    return time_gesvdj(handle);
  }

 private:
  index_t matrix_bytes() const { return row_.n * row_.n * bytes_of(row_.type); }
  device_array<std::byte> make(index_t each) const {
    return {gpu{}, static_cast<std::size_t>(row_.count * each)};
  }
  static float* floats(device_array<std::byte>& array) {
    return reinterpret_cast<float*>(array.data());
  }

  detail::any_batch all(device_array<std::byte>& array) const {
    detail::any_batch view = pool_.view(array.data());
    view.count = row_.count;
    return view;
  }

  host_batch last(const device_array<std::byte>& array, scalar_type type, index_t cols) const {
    host_batch part(type, row_.order, pool_size_, row_.n, cols);
    const index_t bytes = pool_size_ * row_.n * cols * bytes_of(type);
    download(gpu{}, std::span<const std::byte>(array).last(bytes), part.bytes().first(bytes));
    synchronize(gpu{});
    return part;
  }

  void restore(device_array<std::byte>& copy) {
    check(cudaMemcpyAsync(copy.data(), a_.data(), a_.size(), cudaMemcpyDeviceToDevice),
          "cudaMemcpyAsync");
  }

  double time_syevj(cusolverDnHandle_t handle) {
    syevjInfo_t settings = nullptr;
    check(cusolverDnCreateSyevjInfo(&settings), "cusolverDnCreateSyevjInfo");
    const std::shared_ptr<syevjInfo> owner(settings, cusolverDnDestroySyevjInfo);
    const auto call = [&](auto function, auto... rest) {
      check(function(handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, row_.n, floats(u_),
                     row_.n, floats(values_), rest..., settings, row_.count),
            "syevjBatched");
    };
    int size = 0;
    call(cusolverDnSsyevjBatched_bufferSize, &size);
    device_array<float> work(gpu{}, size);
    return milliseconds(
        3, [&] { call(cusolverDnSsyevjBatched, work.data(), size, infos()); },
        [&] { restore(u_); });
  }

  double time_syev(cusolverDnHandle_t handle) {
    if (row_.count > most_for_syev) return INFINITY;
    cusolverDnParams_t settings = nullptr;
    check(cusolverDnCreateParams(&settings), "cusolverDnCreateParams");
    const std::shared_ptr<cusolverDnParams> owner(settings, cusolverDnDestroyParams);
    const auto call = [&](auto function, auto... rest) {
      check(function(handle, settings, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, row_.n,
                     CUDA_R_32F, u_.data(), row_.n, CUDA_R_32F, values_.data(), CUDA_R_32F, rest...,
                     row_.count),
            "XsyevBatched");
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(cusolverDnXsyevBatched_bufferSize, &device_bytes, &host_bytes);
    device_array<std::byte> work(gpu{}, device_bytes);
    std::vector<std::byte> on_host(host_bytes);
    const auto run_all = [&] {
      call(cusolverDnXsyevBatched, work.data(), device_bytes, on_host.data(), host_bytes, infos());
    };
    return milliseconds(3, run_all, [&] { restore(u_); });
  }

  /// Past order 32 there is no batched routine, and the time is a multiple of one problem's.
  double time_gesvdj(cusolverDnHandle_t handle) {
    gesvdjInfo_t settings = nullptr;
    check(cusolverDnCreateGesvdjInfo(&settings), "cusolverDnCreateGesvdjInfo");
    const std::shared_ptr<gesvdjInfo> owner(settings, cusolverDnDestroyGesvdjInfo);
    auto copy = make(matrix_bytes());
    const auto one = [&](auto function, auto... rest) {
      return function(handle, CUSOLVER_EIG_MODE_VECTOR, 1, row_.n, row_.n, floats(copy), row_.n,
                      floats(values_), floats(u_), row_.n, floats(vh_), row_.n, rest..., settings);
    };
    const auto all = [&](auto function, auto... rest) {
      return function(handle, CUSOLVER_EIG_MODE_VECTOR, row_.n, row_.n, floats(copy), row_.n,
                      floats(values_), floats(u_), row_.n, floats(vh_), row_.n, rest..., settings,
                      row_.count);
    };
    const auto time = [&](auto call, auto query, auto routine) {
      int size = 0;
      check(call(query, &size), "gesvdj");
      device_array<float> work(gpu{}, size);
      return milliseconds(
          3, [&] { check(call(routine, work.data(), size, infos()), "gesvdj"); },
          [&] { restore(copy); });
    };
    return row_.n > 32 ? row_.count * time(one, cusolverDnSgesvdj_bufferSize, cusolverDnSgesvdj)
                       : time(all, cusolverDnSgesvdjBatched_bufferSize, cusolverDnSgesvdjBatched);
  }

  int* infos() { return reinterpret_cast<int*>(statuses_.data()); }

  row row_;
  index_t pool_size_;
  host_batch pool_;
  device_array<std::byte> a_, u_ = make(matrix_bytes()), vh_ = make(matrix_bytes());
  device_array<std::byte> values_ = make(row_.n * bytes_of(real_type(row_.type)));
  device_array<status> statuses_{gpu{}, static_cast<std::size_t>(row_.count)};
};

}  // namespace

void run_spectral(const std::vector<row>& rows, report& out) {
  const double bandwidth = begin_on_gpu("spectral", out);
  for (const row& r : rows) {
    spectral_workload work(r);
    const double time = milliseconds(11, [&] { work.run(); });
    const double ratio = work.check_results();
    const double vendor = work.vendor_milliseconds();
    const comparison found{
        r.count, time, vendor, r.bytes() / bandwidth, r.target, {"residual", ratio}};
    out.add(r.name(), found.figures());
  }
}

}  // namespace shoal::bench
