#include "gpu_timing.hpp"

#include <cuda_runtime.h>

#include <vector>

#include "shoal/check.hpp"
#include "shoal/device_array.hpp"
#include "workload.hpp"

namespace shoal::bench {
namespace {

class event {
 public:
  event() { check(cudaEventCreate(&handle_), "cudaEventCreate"); }
  event(const event&) = delete;
  event& operator=(const event&) = delete;
  ~event() { cudaEventDestroy(handle_); }

  void record() const { check(cudaEventRecord(handle_), "cudaEventRecord"); }
  double since(const event& start) const {
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, start.handle_, handle_), "cudaEventElapsedTime");
    return elapsed;
  }

 private:
  cudaEvent_t handle_ = nullptr;
};

}  // namespace

double milliseconds(int repeats, const std::function<void()>& run,
                    const std::function<void()>& restore) {
  const std::vector<std::pair<event, event>> marks(repeats + 1);
  for (const auto& [start, stop] : marks) {
    if (restore) restore();
    start.record();
    run();
    stop.record();
  }
  synchronize(gpu{});
  std::vector<double> times;
  for (int i = 1; i <= repeats; ++i) times.push_back(marks[i].second.since(marks[i].first));
  return median(times);
}

double copy_bandwidth() {
  constexpr std::size_t size = std::size_t{1} << 30;
  device_array<std::byte> from(gpu{}, size);
  device_array<std::byte> to(gpu{}, size);
  check(cudaMemsetAsync(from.data(), 0x5a, size), "cudaMemsetAsync");
  return 2.0 * size / milliseconds(21, [&] {
           check(cudaMemcpyAsync(to.data(), from.data(), size, cudaMemcpyDeviceToDevice),
                 "cudaMemcpyAsync");
         });
}

}  // namespace shoal::bench
