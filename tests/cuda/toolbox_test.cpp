// The toolbox in a CUDA graph, and on batches past the limits of a grid.
#include "shoal/toolbox.hpp"

#include <cuda_runtime.h>

#include <algorithm>

#include "cuda/route.hpp"
#include "shoal/host.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/graph.hpp"

namespace shoal::testing {
namespace {

class gpu_toolbox : public on_gpu {
 protected:
  void SetUp() override {
    on_gpu::SetUp();
    if (!IsSkipped()) check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
  }
  void TearDown() override {
    if (on.stream != nullptr) cudaStreamDestroy(on.stream);
  }

  /// Captures `work` with no call before it but `prepare`, and replays it.
  template <class Work>
  void replay(Work work) {
    work(prepare(on));
    const auto ready = captured(on, [&] { work(on); });
    check(cudaGraphLaunch(ready.get(), on.stream));
    synchronize(on);
  }

  static double scale_of(index_t problem) { return static_cast<double>(1 + problem % 7); }

  /// Each is `scale_of` its number on the diagonal.
  device_array<double> diagonals(index_t count, index_t m, index_t n) const {
    std::vector<double> a(count * m * n);
    for (index_t i = 0; i < count * n; ++i) a[i / n * m * n + i % n * (n + 1)] = scale_of(i / n);
    return to_device(on, a);
  }

  /// Expects entry 0 of each problem's result to be its scale to a power.
  static void expect_powers(const device_array<double>& results, index_t count, index_t each,
                            double power) {
    const std::vector<double> got = to_host(results);
    index_t wrong = 0;
    for (index_t p = 0; p < count; ++p)
      wrong += std::abs(got[p * each] / std::pow(scale_of(p), power) - 1) < 1e-13 ? 0 : 1;
    EXPECT_EQ(wrong, 0);
  }

  gpu on;
};

TEST_F(gpu_toolbox, is_captured_and_reaches_the_last_problem) {
  // The first has more residuals than pinv keeps at once. The others are staged, in part.
  for (const std::array<index_t, 3>& sizes : {std::array<index_t, 3>{700001, 3, 3},
                                              {5, 64, 64},
                                              {5, 70, 70},
                                              {2, 300, 300},
                                              {2, 3000, 3}}) {
    const index_t count = sizes[0];
    const index_t m = sizes[1];
    const index_t n = sizes[2];
    SCOPED_TRACE(m);
    const auto size = [&](index_t each) { return static_cast<std::size_t>(count * each); };
    const auto a = diagonals(count, m, n);
    device_array<double> x(on, size(m * n));
    device_array<double> y(on, size(n * n));
    device_array<double> values(on, size(n));
    device_array<int> ranks(on, size(1));
    device_array<status> statuses(on, size(1));
    const auto given = batch(a, count, m, n);

    replay([&](executor where) {
      svd(where, given, batch(x, count, m, n), batch(values, count, n), batch(y, count, n, n),
          statuses);
    });
    expect_powers(values, count, n, 1);
    replay([&](executor where) { pinv(where, given, batch(x, count, n, m), ranks, statuses); });
    expect_powers(x, count, m * n, -1);
    EXPECT_EQ(std::ranges::count(to_host(ranks), n), count);
    if (m != n) continue;
    replay([&](executor where) { det(where, given, batch(values, count, 1), statuses); });
    expect_powers(values, count, 1, static_cast<double>(n));
    replay([&](executor where) { inv(where, given, batch(y, count, n, n), statuses); });
    expect_powers(y, count, n * n, -1);
    replay([&](executor where) {
      eigh(where, given, batch(values, count, n), batch(y, count, n, n), statuses);
    });
    expect_powers(values, count, n, 1);
    EXPECT_EQ(std::ranges::count(to_host(statuses), status::ok), count);
  }
}

TEST_F(gpu_toolbox, refuses_to_capture_the_vendors_eigenvalues_and_leaves_the_graph_empty) {
  const index_t n = detail::cuda::largest_reduced(1) + 1;
  auto a = diagonals(1, n, n);
  device_array<double> values(on, n);
  device_array<status> statuses(on, 1);
  check(cudaStreamBeginCapture(on.stream, cudaStreamCaptureModeGlobal));
  expect_error("in a CUDA graph", [&] {
    eigh(on, batch(a, 1, n, n), batch(values, 1, n), batch(a, 1, n, n), statuses);
  });
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 1;
  check(cudaStreamEndCapture(on.stream, &graph));
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 0U);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace shoal::testing
