// The copies that transpose, and the memory-bound operations among streams and graphs.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "cuda/side_stream.hpp"
#include "passes/support.hpp"
#include "support/errors.hpp"
#include "support/graph.hpp"

namespace shoal::testing {
namespace {

using gpu_transposed_copy = on_gpu;

/// Whole numbers that differ, from `first` on.
void count_from(float first, std::span<float> values) {
  std::iota(values.begin(), values.end(), first);
}

/// A stream, and two host matrices with their transposes on the device between them.
class round_trip {
 public:
  round_trip(bool pinned, index_t rows, index_t cols)
      : pinned_(pinned), rows_(rows), cols_(cols), size_(rows * cols) {
    check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
    if (pinned) check(cudaMallocHost(&host_, 2 * size_ * sizeof(float)));
    if (!pinned) host_ = new float[2 * size_];
    middle_ = device_array<float>(on, size_);
    count_from(0, input());
    std::ranges::fill(output(), -1.0F);
  }
  round_trip(const round_trip&) = delete;
  round_trip& operator=(const round_trip&) = delete;
  ~round_trip() {
    middle_ = {};
    cudaStreamDestroy(on.stream);
    pinned_ ? static_cast<void>(cudaFreeHost(host_)) : delete[] host_;
  }

  std::span<float> input() const { return {host_, size_}; }
  std::span<float> output() const { return {host_ + size_, size_}; }
  batch_view<float> middle() { return batch(middle_, 1, cols_, rows_); }
  void up(executor where) { upload_transposed(where, batch(input(), 1, rows_, cols_), middle()); }
  void down(executor where) {
    download_transposed(where, middle(), batch(output(), 1, rows_, cols_));
  }

  /// Waits for this stream alone.
  void expect_done(float first) const {
    const std::vector<float> turned = to_host(middle_);
    index_t wrong = 0;
    for (index_t i = 0; i < rows_; ++i) {
      for (index_t j = 0; j < cols_; ++j) {
        const float wanted = first + static_cast<float>(i * cols_ + j);
        wrong += turned[j * rows_ + i] != wanted || host_[size_ + i * cols_ + j] != wanted ? 1 : 0;
      }
    }
    EXPECT_EQ(wrong, 0) << rows_ << " x " << cols_ << (pinned_ ? ", pinned" : ", pageable");
  }

  gpu on;

 private:
  bool pinned_;
  index_t rows_, cols_;
  std::size_t size_;
  float* host_ = nullptr;
  device_array<float> middle_;
};

TEST_F(gpu_transposed_copy, takes_any_layout) {
  for (const pass_shape shape : {pass_shape{301, 3, 3}, {2, 611, 403}, {0, 3, 3}, {1, 1, 50}}) {
    for (const auto& [here, there] : {std::pair(by_rows, by_rows),
                                      {by_rows, by_cols},
                                      {odd_cols, odd_rows},
                                      {backwards, by_rows}}) {
      pass_operand host(cpu{}, scalar_type::f32, shape, here);
      pass_operand back(cpu{}, scalar_type::f32, shape, here);
      pass_operand device(gpu{}, scalar_type::f32, {shape.count, shape.cols, shape.rows}, there);
      upload_transposed(gpu{}, host.batch(), device.batch());
      download_transposed(gpu{}, device.batch(), back.batch());
      back.expect([&](index_t p, index_t i, index_t j) { return host(p, i, j); });
      device.expect([&](index_t p, index_t i, index_t j) { return host(p, j, i); });
    }
  }
}

TEST_F(gpu_transposed_copy, follows_its_stream_in_several_threads) {
  const auto attempt = [](bool pinned, index_t rows, index_t cols) {
    round_trip trip(pinned, rows, cols);
    // The input is ready only when the stream gets there.
    const auto refill = [](void* data) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      count_from(5, static_cast<round_trip*>(data)->input());
    };
    check(cudaLaunchHostFunc(trip.on.stream, refill, &trip));
    trip.up(trip.on);
    trip.down(trip.on);
    trip.expect_done(5);
  };
  std::vector<std::jthread> threads;
  for (const bool pinned : {false, true}) {
    threads.emplace_back(attempt, pinned, 2051, 3001);
    threads.emplace_back(attempt, pinned, 3, 2500000);
    threads.emplace_back(attempt, pinned, 40, 30);
  }
}

TEST_F(gpu_transposed_copy, of_pinned_memory_does_not_wait) {
  round_trip trip(true, 2048, 2048);
  trip.up(trip.on);
  trip.down(trip.on);
  const auto delay = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); };
  check(cudaLaunchHostFunc(trip.on.stream, delay, nullptr));
  trip.up(trip.on);
  trip.down(trip.on);
  EXPECT_EQ(cudaStreamQuery(trip.on.stream), cudaErrorNotReady);
  trip.expect_done(0);
}

TEST_F(gpu_transposed_copy, on_another_stream_does_not_wait) {
  round_trip late(true, 2048, 2048);
  round_trip prompt(true, 2048, 2048);
  late.up(late.on);
  late.down(late.on);
  synchronize(late.on);
  count_from(5, late.input());
  const auto delay = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); };
  check(cudaLaunchHostFunc(late.on.stream, delay, nullptr));
  for (round_trip* trip : {&late, &prompt}) {
    trip->up(trip->on);
    trip->down(trip->on);
  }
  synchronize(prompt.on);
  EXPECT_EQ(cudaStreamQuery(late.on.stream), cudaErrorNotReady);
  prompt.expect_done(0);
  late.expect_done(5);
}

TEST_F(gpu_transposed_copy, shares_its_second_stream_only_beside_the_same_first) {
  using detail::cuda::side_stream;
  const detail::cuda::context_scope scope(gpu{});
  const auto first = side_stream(scope, gpu{});
  EXPECT_EQ(side_stream(scope, gpu{}), first);
  // One handle, but another stream on each thread.
  const auto mine = side_stream(scope, gpu{cudaStreamPerThread});
  EXPECT_NE(mine, first);
  const std::jthread other([&] {
    const detail::cuda::context_scope entered(scope.get());
    EXPECT_NE(side_stream(entered, gpu{cudaStreamPerThread}), mine);
  });
}

TEST_F(gpu_transposed_copy, can_be_captured_with_the_passes_after_prepare) {
  constexpr index_t rows = 300000, cols = 8;
  round_trip trip(true, rows, cols);
  device_array<float> other(trip.on, rows * cols), d(trip.on, cols);
  const auto twos = to_device(trip.on, std::vector<float>(cols, 2));
  const auto calls = [&](executor where) {
    const auto a = trip.middle();
    const auto b = batch(other, 1, rows, cols);
    trip.up(where);
    broadcast(where, arithmetic::subtract, a, batch(twos, 1, cols), along::columns, a);
    transpose(where, a, b);
    diag_product(where, batch_view<const float>{twos.data(), 1, cols, rows, 0, 1, 0}, b,
                 batch(d, 1, cols));
    trip.down(where);
  };
  calls(prepare(trip.on));
  const auto graph = captured(trip.on, [&] { calls(trip.on); });
  for (const float first : {10.0F, 100.0F}) {
    count_from(first, trip.input());
    check(cudaGraphLaunch(graph.get(), trip.on.stream));
    trip.expect_done(first - 2);
    EXPECT_EQ(to_host(d)[0], static_cast<float>(rows * (2.0 * (first - 2) + cols * (rows - 1.0))));
  }
}

TEST_F(gpu_transposed_copy, refuses_memory_of_the_wrong_kind) {
  round_trip trip(false, 4, 4);
  const device_array<float> other(trip.on, 16);
  expect_error("from is device memory; expected host memory",
               [&] { upload_transposed(trip.on, batch(other, 1, 4, 4), trip.middle()); });
  captured(trip.on, [&] { expect_error("from is pageable", [&] { trip.up(trip.on); }); });
}

}  // namespace
}  // namespace shoal::testing
