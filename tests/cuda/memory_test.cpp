// Device memory: on the wrong side, too much of it, and far into it.
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>

#include "shoal/host.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

class gpu_memory : public on_gpu {};

TEST_F(gpu_memory, on_the_wrong_side_is_refused) {
  std::vector<float> host{4};
  std::vector<status> statuses(1);
  auto device = to_device(gpu{}, host);
  expect_error("a is device memory; expected host memory",
               [&] { cholesky(cpu{}, batch(device, 1, 1, 1), batch(host, 1, 1, 1), statuses); });
  expect_error("the source is device memory", [&] { upload(gpu{}, device, host); });
  expect_error("the destination has 8 bytes; expected the source's 4",
               [&] { download(gpu{}, device, std::vector<float>(2)); });

  int pageable = 0;
  check(cudaDeviceGetAttribute(&pageable, cudaDevAttrPageableMemoryAccess, 0));
  if (pageable != 0) return;  // This GPU can read any host memory.
  expect_error("statuses is host memory",
               [&] { cholesky(gpu{}, batch(device, 1, 1, 1), batch(device, 1, 1, 1), statuses); });
}

struct placed_call {
  routine what;
  index_t m, n, k;
  static constexpr index_t count = 3;

  /// With a and b that many floats into their allocations.
  std::vector<float> solve(index_t a_offset, index_t b_offset) const {
    std::vector<float> a(a_offset + count * m * n);
    std::vector<float> b(b_offset + count * m * k);
    for (index_t e = 0; e < count * m * n; ++e) {
      const bool on_diagonal = e % (m * n) % (m + 1) == 0;
      a[a_offset + e] = std::sin(static_cast<float>(e * e)) + (on_diagonal ? 40.0F : 0.0F);
    }
    for (index_t e = 0; e < count * m * k; ++e) b[b_offset + e] = std::cos(static_cast<float>(e));
    auto on_a = to_device(gpu{}, a);
    auto on_b = to_device(gpu{}, b);
    device_array<float> x(gpu{}, count * n * k);
    device_array<float> rss(gpu{}, count * k);
    device_array<int> ranks(gpu{}, count);
    device_array<status> statuses(gpu{}, count);
    const auto matrices = std::span(on_a.data(), on_a.size()).subspan(a_offset);
    const auto sides =
        batch(std::span(on_b.data(), on_b.size()).subspan(b_offset), count, m, k, col_major);
    if (what == routine::solve_spd) {
      solve_spd(gpu{}, batch(matrices, count, n, n), sides, batch(x, count, n, k), statuses);
    } else {
      lstsq(gpu{}, batch(matrices, count, m, n, col_major), sides, batch(x, count, n, k),
            batch(rss, count, k), ranks, statuses);
    }
    EXPECT_EQ(to_host(statuses), std::vector(count, status::ok));
    return to_host(x);
  }
};

TEST_F(gpu_memory, at_any_address_gives_the_same_bits) {
  // A call may take over an earlier one's kernels. The first is mirrored; the others read runs.
  for (const placed_call call : {placed_call{routine::solve_spd, 20, 20, 1},
                                 {routine::lstsq, 32, 4, 1},
                                 {routine::lstsq, 76, 5, 10}}) {
    const auto aligned = call.solve(0, 0);
    for (const auto& [a, b] : {std::pair(4, 8), {1, 0}, {0, 2}, {5, 4}, {3, 3}, {1000, 0}})
      EXPECT_EQ(call.solve(a, b), aligned) << call.m << " rows at " << a << " and " << b;
  }
}

TEST_F(gpu_memory, that_runs_out_is_a_readable_error) {
  expect_error("cuMemAllocAsync of 4398046511104 bytes failed with CUDA_ERROR_OUT_OF_MEMORY",
               [] { device_array<float>(gpu{}, std::size_t{1} << 40); });
  EXPECT_EQ(to_host(to_device(gpu{}, std::vector{1, 2})), (std::vector{1, 2}));
}

TEST_F(gpu_memory, past_32_bit_offsets_is_reached) {
  constexpr index_t count = (index_t{1} << 27) + 3;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < std::size_t{14} << 30) GTEST_SKIP() << "needs 14 GiB of GPU memory";

  // a_i = (1 + i mod 7) I: seven matrices, doubled on the GPU until the batch is full.
  std::vector<float> seven(std::size_t{7} * 16);
  for (int i = 0; i < 7; ++i) {
    for (int d = 0; d < 4; ++d) seven[16 * i + 5 * d] = static_cast<float>(1 + i);
  }
  device_array<float> a(gpu{}, 16 * count);
  upload(gpu{}, seven, std::span(a.data(), seven.size()));
  for (std::size_t filled = seven.size(); filled < a.size(); filled *= 2) {
    check(cudaMemcpyAsync(a.data() + filled, a.data(), 4 * std::min(filled, a.size() - filled),
                          cudaMemcpyDeviceToDevice));
  }
  auto b = to_device(gpu{}, std::vector(4, 420.0F));
  device_array<float> x(gpu{}, 4 * count);
  device_array<float> rss(gpu{}, count);
  device_array<int> ranks(gpu{}, count);
  device_array<status> statuses(gpu{}, count);
  const auto check_last_problems = [&] {
    std::vector<float> last(40);
    download(gpu{}, std::span(x.data() + x.size() - last.size(), last.size()), last);
    EXPECT_EQ(std::ranges::count(to_host(statuses), status::ok), count);
    for (index_t e = 0; e < 40; ++e) {
      EXPECT_NEAR(last[e], 420.0 / static_cast<double>(1 + (count - 10 + e / 4) % 7), 1e-3);
    }
    check(cudaMemsetAsync(x.data(), 0xff, 4 * x.size()));
  };
  const auto all_a = batch(a, count, 4, 4);
  const auto all_b = batch(b, 1, 4).repeated(count);
  solve_spd(gpu{}, all_a, all_b, batch(x, count, 4), statuses);
  check_last_problems();
  solve(gpu{}, all_a, all_b, batch(x, count, 4), statuses);
  check_last_problems();
  lstsq(gpu{}, all_a, all_b, batch(x, count, 4), batch(rss, count, 1), ranks, statuses);
  check_last_problems();
  regress(gpu{}, {.x = all_a, .y = all_b}, {.coef = batch(x, count, 4), .statuses = statuses},
          {.intercept = false});
  check_last_problems();
}

}  // namespace
}  // namespace shoal::testing
