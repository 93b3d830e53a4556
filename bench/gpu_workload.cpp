#include "gpu_workload.hpp"

#include <cuda_runtime.h>

#include <algorithm>

#include "shoal/check.hpp"

namespace shoal::bench {

device_array<std::byte> repeated_on_device(const std::vector<std::byte>& pool, std::size_t size) {
  device_array<std::byte> all(gpu{}, size);
  upload(gpu{}, pool, std::span(all.data(), pool.size()));
  for (std::size_t filled = pool.size(); filled < size; filled *= 2) {
    shoal::check(cudaMemcpyAsync(all.data() + filled, all.data(), std::min(filled, size - filled),
                                 cudaMemcpyDeviceToDevice),
                 "cudaMemcpyAsync");
  }
  return all;
}

gpu_workload::gpu_workload(const workload& work) : work_(work) {
  const row& r = work.shape();
  a_ = repeated_on_device(work.pool_a(r.order), work.bytes(r.m, r.n));
  b_ = repeated_on_device(work.pool_b(r.order), work.bytes(r.m, r.k));
  x_ = device_array<std::byte>(gpu{}, work.bytes(r.n, r.k));
  rss_ = device_array<std::byte>(gpu{}, work.bytes(1, r.k));
  ranks_ = device_array<int>(gpu{}, r.count);
  statuses_ = device_array<status>(gpu{}, r.count);
  poison();
}

buffers gpu_workload::at() {
  return {a_.data(), b_.data(), x_.data(), rss_.data(), ranks_.data(), statuses_.data()};
}

void gpu_workload::poison() {
  shoal::check(cudaMemsetAsync(x_.data(), 0xff, x_.size()), "cudaMemsetAsync");
  shoal::check(cudaMemsetAsync(statuses_.data(), 0x7f, statuses_.size() * sizeof(status)),
               "cudaMemsetAsync");
}

double gpu_workload::check(const std::string& who) const {
  const row& r = work_.shape();
  for (const status s : to_host(statuses_)) {
    if (s != status::ok) throw error(r.name() + ": " + who + " reports " + name(s));
  }
  return work_.check(who, to_host(x_), r.n, r.order);
}

}  // namespace shoal::bench
