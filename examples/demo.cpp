// Fits a million small least-squares problems, on the GPU if there is one.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <shoal/host.hpp>
#include <vector>

namespace {

using shoal::index_t;

constexpr index_t count = 1000000;
constexpr index_t rows = 16;
constexpr index_t cols = 4;

/// Random designs, and responses made from known coefficients.
struct problems {
  std::vector<float> a = std::vector<float>(count * rows * cols);
  std::vector<float> b = std::vector<float>(count * rows);
  std::vector<float> truth = std::vector<float>(count * cols);

  problems() {
    std::minstd_rand bits(1);
    std::uniform_real_distribution<float> uniform(-1, 1);
    std::ranges::generate(a, [&] { return uniform(bits); });
    std::ranges::generate(truth, [&] { return uniform(bits); });
    for (index_t i = 0; i < count * rows; ++i) {
      for (index_t j = 0; j < cols; ++j) b[i] += a[i * cols + j] * truth[i / rows * cols + j];
    }
  }
};

struct results {
  std::vector<float> x = std::vector<float>(count * cols);
  std::vector<shoal::status> statuses = std::vector<shoal::status>(count);
  double seconds = 0;
};

/// The time of a second call: the first may compile kernels.
template <class Call>
double seconds_for(Call call) {
  call();
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void fit(shoal::executor where, std::span<const float> a, std::span<const float> b,
         std::span<float> x, std::span<float> rss, std::span<int> ranks,
         std::span<shoal::status> statuses) {
  shoal::lstsq(where, shoal::batch(a, count, rows, cols), shoal::batch(b, count, rows),
               shoal::batch(x, count, cols), shoal::batch(rss, count, 1), ranks, statuses);
}

results fit_on_cpu(const problems& given) {
  results out;
  std::vector<float> rss(count);
  std::vector<int> ranks(count);
  out.seconds =
      seconds_for([&] { fit(shoal::cpu{}, given.a, given.b, out.x, rss, ranks, out.statuses); });
  return out;
}

results fit_on_gpu(const problems& given) {
  const shoal::gpu gpu;
  const auto a = shoal::to_device(gpu, given.a);
  const auto b = shoal::to_device(gpu, given.b);
  shoal::device_array<float> x(gpu, count * cols);
  shoal::device_array<float> rss(gpu, count);
  shoal::device_array<int> ranks(gpu, count);
  shoal::device_array<shoal::status> statuses(gpu, count);
  const double seconds = seconds_for([&] {
    fit(gpu, a, b, x, rss, ranks, statuses);
    shoal::synchronize(gpu);
  });
  return {shoal::to_host(x), shoal::to_host(statuses), seconds};
}

}  // namespace

int main() try {
  const bool on_gpu = shoal::gpu_available();
  std::printf("Fitting %lld problems of %lld x %lld in float on the %s\n", count, rows, cols,
              on_gpu ? shoal::name(shoal::gpu{}).c_str() : "CPU");
  const problems given;
  const results got = on_gpu ? fit_on_gpu(given) : fit_on_cpu(given);

  const index_t solved = std::ranges::count(got.statuses, shoal::status::ok);
  float error = 0;
  for (index_t i = 0; i < count * cols; ++i)
    error = std::max(error, std::abs(got.x[i] - given.truth[i]));
  std::printf("%.3f ms: %.1f million fits a second\n", 1e3 * got.seconds,
              count / got.seconds / 1e6);
  std::printf("%lld solved; largest error in a coefficient %.1e\n", solved, error);
  return solved == count && error < 1e-4 ? 0 : 1;
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
