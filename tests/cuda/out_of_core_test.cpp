// What only a GPU shows of work larger than it: pinned memory, the driver's count of free memory,
// and streams.
#include <cuda_runtime.h>

#include <algorithm>

#include "shoal/host.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

namespace ooc = out_of_core;

class gpu_out_of_core : public on_gpu {
 protected:
  static constexpr index_t n = 4100, leading = n + 3;

  void SetUp() override {
    on_gpu::SetUp();
    if (!IsSkipped()) check(cudaMallocHost(&pinned_, 2 * n * leading * sizeof(double)));
  }
  void TearDown() override { cudaFreeHost(pinned_); }

  batch_view<double> pinned(index_t which, bool by_rows) const {
    const batch_view<double> m{pinned_ + which * n * leading, 1, n, n, 0, 1, leading};
    return by_rows ? m.transposed() : m;
  }

  static double& at(const batch_view<double>& m, index_t i, index_t j) {
    return m.data[i * m.row_stride + j * m.col_stride];
  }

  template <class Entry>
  static index_t count_unlike(const batch_view<double>& m, Entry entry) {
    index_t wrong = 0;
    for (index_t i = 0; i < n * n; ++i) wrong += at(m, i % n, i / n) != entry(i % n, i / n) ? 1 : 0;
    return wrong;
  }

  /// l l^T from a triangle of ones, and l again from that.
  void expect_round_trip(const ooc::options& how, bool by_rows) const {
    const auto ones = [](index_t i, index_t j) { return i >= j ? 1.0 : 0.0; };
    const auto l = pinned(0, by_rows);
    const auto a = pinned(1, by_rows);
    std::fill_n(pinned_, 2 * n * leading, -7.0);
    for (index_t i = 0; i < n * n; ++i) at(l, i % n, i / n) = ones(i % n, i / n);
    ooc::matmul(how, l, l.transposed(), a);
    EXPECT_EQ(count_unlike(a, [](index_t i, index_t j) { return std::min(i, j) + 1.0; }), 0);
    EXPECT_EQ(ooc::cholesky(how, a, l), status::ok);
    EXPECT_EQ(count_unlike(l, ones), 0);
    std::vector<int> pivots(n);
    EXPECT_EQ(ooc::lu_factor(how, a, a, pivots), status::ok);
    // The first column of a was all ones, and its condition number under 1e8.
    std::vector<double> x(n, 1);
    EXPECT_EQ(ooc::lu_solve(how, a, pivots, batch(x, 1, n), batch(x, 1, n)), status::ok);
    for (index_t i = 0; i < n; ++i) ASSERT_NEAR(x[i], i == 0 ? 1 : 0, 1e-7);
    EXPECT_EQ(std::count(pinned_, pinned_ + 2 * n * leading, -7.0), 2 * n * (leading - n));
  }

  static index_t free_memory() {
    std::size_t free = 0;
    std::size_t all = 0;
    check(cudaMemGetInfo(&free, &all));
    return static_cast<index_t>(free);
  }

  const ooc::options tight{gpu{}, 128 << 20};

 private:
  double* pinned_ = nullptr;
};

TEST_F(gpu_out_of_core, takes_pinned_memory_with_gaps_in_either_order) {
  expect_round_trip(tight, false);
  expect_round_trip(tight, true);
}

// Needs the GPU to itself.
TEST_F(gpu_out_of_core, DISABLED_keeps_to_its_budget_by_the_drivers_count) {
  // The first calls load the vendor's code and make its handles, and one more page goes for good
  // during a process's second Cholesky.
  for (int round = 0; round < 2; ++round) expect_round_trip(tight, true);
  const index_t before = free_memory();
  index_t least = before;
  ooc::options how = tight;
  how.progress = [&](double /*share*/) { return least = std::min(least, free_memory()), true; };
  for (int round = 0; round < 4; ++round) expect_round_trip(how, true);
  EXPECT_GT(before - least, how.memory / 2);
  EXPECT_LE(before - least, how.memory);
  EXPECT_EQ(free_memory(), before);
}

TEST_F(gpu_out_of_core, refuses_device_memory_and_a_capture) {
  device_array<double> there(gpu{}, 4);
  std::vector<double> a(4, 1);
  std::vector<double> c(4);
  const auto square = [](auto& values) { return batch(values, 1, 2, 2); };
  expect_error("b is device memory; expected host memory",
               [&] { ooc::matmul({}, square(a), square(there), square(c)); });
  gpu on;
  check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
  check(cudaStreamBeginCapture(on.stream, cudaStreamCaptureModeGlobal));
  expect_error("the stream is being captured",
               [&] { ooc::matmul({on}, square(a), square(a), square(c)); });
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(on.stream, &graph));
  cudaGraphDestroy(graph);
  cudaStreamDestroy(on.stream);
}

}  // namespace
}  // namespace shoal::testing
