// Streams, graphs and contexts, as a user of the CUDA runtime meets them.
#include <cuda_runtime.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <latch>
#include <mutex>
#include <numeric>
#include <thread>

#include "reference/scoped_setting.hpp"
#include "reference/temporary_folder.hpp"
#include "shoal/host.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;

class stream {
 public:
  stream() { check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking)); }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { cudaStreamDestroy(on.stream); }

  /// Holds the stream up for 50 ms, without using the GPU.
  void delay() const {
    check(cudaLaunchHostFunc(
        on.stream, [](void*) { std::this_thread::sleep_for(50ms); }, nullptr));
  }

  gpu on;
};

template <class T>
class pinned : public std::span<T> {
 public:
  explicit pinned(std::size_t size) : std::span<T>(allocate(size), size) {}
  pinned(const pinned&) = delete;
  pinned& operator=(const pinned&) = delete;
  ~pinned() { cudaFreeHost(this->data()); }

 private:
  static T* allocate(std::size_t size) {
    T* memory = nullptr;
    check(cudaMallocHost(&memory, size * sizeof(T)));
    return memory;
  }
};

/// Upload, solve and download of `count` systems 2 x = b of order n, every step on one stream.
/// Least squares may have m > n rows, the rest of them zero.
class pipeline {
 public:
  pipeline(gpu on, routine what, index_t n, index_t k, index_t count = 5, index_t m = 0)
      : on_(on), what_(what), m_(std::max(m, n)), n_(n), k_(k), count_(count) {
    // Each problem has its own matrix, because a shared one takes another route.
    std::vector<double> diagonal(count * m_ * n);
    for (index_t i = 0; i < count * n; ++i) diagonal[i / n * m_ * n + i % n * (n + 1)] = 2;
    a_ = to_device(on, diagonal);
    synchronize(on);
  }

  void solve(executor where) {
    const auto a = batch(a_, count_, m_, n_);
    const auto b = batch(b_, count_, m_, k_);
    const auto x = batch(x_, count_, n_, k_);
    if (what_ == routine::solve_spd) return solve_spd(where, a, b, x, statuses_);
    if (what_ == routine::solve) return shoal::solve(where, a, b, x, statuses_);
    lstsq(where, a, b, x, batch(rss_, count_, k_), ranks_, statuses_);
  }
  void queue() {
    upload(on_, input_, b_);
    solve(on_);
    download(on_, x_, output_);
  }
  void set_input(double value) { std::ranges::fill(input_, value); }
  bool answers(double input) const {
    return std::ranges::all_of(output_, [&](double x) { return std::abs(2 * x - input) < 1e-12; });
  }

 private:
  gpu on_;
  routine what_;
  index_t m_, n_, k_, count_;
  std::size_t inputs_ = count_ * m_ * k_, outputs_ = count_ * n_ * k_, problems_ = count_;
  pinned<double> input_{inputs_}, output_{outputs_};
  device_array<double> a_, b_{on_, inputs_}, x_{on_, outputs_}, rss_{on_, outputs_};
  device_array<int> ranks_{on_, problems_};
  device_array<status> statuses_{on_, problems_};
};

struct trial {
  routine what;
  index_t n, k, count = 5, m = 0;
};

// Directly: one kernel; two; and three with their chunk statuses. Then each routine by blocks and
// by cuSOLVER, QR by the relay and by teams, and rows compressed.
constexpr trial every_route[] = {
    {routine::solve_spd, 6, 1},       {routine::lstsq, 6, 1},
    {routine::lstsq, 6, 20},          {routine::solve_spd, 260, 2},
    {routine::solve, 260, 2},         {routine::lstsq, 260, 2},
    {routine::solve_spd, 1500, 2, 1}, {routine::solve, 1500, 2, 1},
    {routine::lstsq, 1500, 2, 1},     {routine::lstsq, 70, 2, 1},
    {routine::lstsq, 70, 2, 1, 9000}, {routine::lstsq, 6, 1, 2, 100000}};

auto files_in(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

class gpu_streams : public on_gpu {};

TEST_F(gpu_streams, keep_every_step_behind_a_delay) {
  const stream first;
  const stream second;
  pipeline spd(first.on, routine::solve_spd, 6, 1);
  pipeline fit(second.on, routine::lstsq, 6, 20);
  spd.solve(prepare(first.on));
  fit.solve(prepare(second.on));
  for (int round = 1; round <= 3; ++round) {
    spd.set_input(round);
    fit.set_input(-round);
    first.delay();
    second.delay();
    spd.queue();
    fit.queue();
    synchronize(first.on);
    EXPECT_TRUE(spd.answers(round));
    synchronize(second.on);
    EXPECT_TRUE(fit.answers(-round));
  }
}

TEST_F(gpu_streams, wait_for_no_other_stream) {
  for (const auto [what, n, k, count, m] : every_route) {
    SCOPED_TRACE(std::string(name(what)) + " " + std::to_string(n));
    const stream held;
    const stream free;
    pipeline behind(held.on, what, n, k, count, m);
    pipeline ahead(free.on, what, n, k, count, m);
    // The vendor's libraries load their kernels at first use, which waits for the GPU.
    ahead.solve(free.on);
    synchronize(free.on);
    behind.set_input(1);
    ahead.set_input(2);

    // If a call waited for the held stream, or for the device, the gate would time out.
    std::timed_mutex gate;
    std::unique_lock closed(gate);
    const auto wait = [](void* lock) {
      const std::unique_lock passed(*static_cast<std::timed_mutex*>(lock), 10s);
    };
    check(cudaLaunchHostFunc(held.on.stream, wait, &gate));
    behind.queue();
    ahead.queue();
    synchronize(free.on);
    EXPECT_TRUE(ahead.answers(2));
    EXPECT_EQ(cudaStreamQuery(held.on.stream), cudaErrorNotReady);
    closed.unlock();
    synchronize(held.on);
    EXPECT_TRUE(behind.answers(1));
  }
}

TEST_F(gpu_streams, are_captured_in_a_graph_and_replayed) {
  for (const auto [what, n, k, count, m] : every_route) {
    SCOPED_TRACE(std::string(name(what)) + " " + std::to_string(n));
    const stream s;
    pipeline work(s.on, what, n, k, count, m);
    work.solve(prepare(s.on));
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check(cudaStreamBeginCapture(s.on.stream, cudaStreamCaptureModeGlobal));
    work.queue();
    check(cudaStreamEndCapture(s.on.stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    for (int round = 1; round <= 3; ++round) {
      work.set_input(round);
      check(cudaGraphLaunch(replay, s.on.stream));
      synchronize(s.on);
      EXPECT_TRUE(work.answers(round)) << n << " x " << k;
    }
    check(cudaGraphExecDestroy(replay));
    check(cudaGraphDestroy(graph));
  }
}

TEST_F(gpu_streams, capture_a_regression_whose_groups_change_between_replays) {
  constexpr index_t m = 5000;
  const stream s;
  std::vector<double> numbers(m);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto y = to_device(s.on, numbers);
  device_array<index_t> offsets(s.on, 3);
  device_array<double> means(s.on, 2), leverage(s.on, m);
  device_array<status> statuses(s.on, 2);
  const auto fit = [&](executor where) {
    regress(where, {.x = batch(y, 1, m, 0), .y = batch(y, 1, m), .offsets = offsets},
            {.coef = batch(means, 2, 1), .leverage = batch(leverage, 1, m), .statuses = statuses},
            {}, standard_errors::hc1);
  };
  fit(prepare(s.on));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(s.on.stream, cudaStreamCaptureModeGlobal));
  fit(s.on);
  check(cudaStreamEndCapture(s.on.stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));
  for (const index_t cut : {11, 2501, 4991}) {
    const std::vector<index_t> ends{0, cut, m};
    upload(s.on, ends, offsets);
    check(cudaGraphLaunch(replay, s.on.stream));
    synchronize(s.on);
    EXPECT_NEAR(2 * to_host(means)[0], cut - 1, 1e-9);
    EXPECT_NEAR(2 * to_host(means)[1], cut + m - 1, 1e-9);
    EXPECT_NEAR(to_host(leverage)[0] * static_cast<double>(cut), 1, 1e-12);
  }
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
}

TEST_F(gpu_streams, keep_a_prepared_regression_behind_a_delay) {
  // A design that is nearly constant, within the rank tolerance of 1,024 rows but not of the 16
  // that have a response. So many responses take the kernel with the shortest blocks.
  constexpr index_t count = 40000, m = 1024;
  const reference::temporary_folder folder;
  const reference::scoped_setting cache("SHOAL_CACHE_DIR", folder.path());
  const stream s;
  std::vector<float> design(m);
  for (index_t i = 0; i < m; ++i) design[i] = i / 64 % 2 == 0 ? 1 + 0x1p-18F : 1 - 0x1p-18F;
  const auto x = to_device(s.on, design);
  pinned<float> response(m);
  device_array<float> y(s.on, m), coef(s.on, 2 * count);
  device_array<int> ranks(s.on, count);
  device_array<status> statuses(s.on, count);
  const auto fit = [&](executor where) {
    regress(where, {.x = batch(x, 1, m, 1).repeated(count), .y = batch(y, 1, m).repeated(count)},
            {.coef = batch(coef, count, 2), .ranks = ranks, .statuses = statuses});
  };
  fit(prepare(s.on));
  const auto compiled = files_in(folder.path());
  for (const float slope : {0x1p18F, -0x1p19F}) {
    for (index_t i = 0; i < m; ++i) response[i] = i % 64 == 0 ? slope * (design[i] - 1) : NAN;
    s.delay();
    upload(s.on, response, y);
    fit(s.on);
    synchronize(s.on);
    EXPECT_EQ(std::ranges::count(to_host(ranks), 2), count);
    EXPECT_NEAR(to_host(coef).back() / slope, 1, 0.1);
  }
  EXPECT_EQ(files_in(folder.path()), compiled);
}

TEST_F(gpu_streams, prepare_compiles_what_the_call_will_need_and_runs_nothing) {
  const reference::temporary_folder folder;
  const reference::scoped_setting cache("SHOAL_CACHE_DIR", folder.path());
  const stream s;
  pipeline work(s.on, routine::solve_spd, 14, 5);
  double* const none = nullptr;
  constexpr index_t count = 5;
  solve_spd(prepare(s.on), batch(none, count, 14, 14), batch(none, count, 14, 5),
            batch(none, count, 14, 5), {});
  EXPECT_EQ(files_in(folder.path()), 1);
  work.set_input(3);
  work.queue();
  synchronize(s.on);
  EXPECT_TRUE(work.answers(3));
  EXPECT_EQ(files_in(folder.path()), 1);
}

TEST_F(gpu_streams, serve_threads_that_have_no_context) {
  constexpr int threads = 4;
  std::latch start(threads);
  std::vector<std::jthread> users(threads);
  for (std::jthread& user : users) {
    user = std::jthread([&] {
      start.arrive_and_wait();
      auto a = to_device(gpu{}, std::vector{16.0F});
      device_array<status> outcome(gpu{}, 1);
      cholesky(gpu{}, batch(a, 1, 1, 1), batch(a, 1, 1, 1), outcome);
      EXPECT_EQ(to_host(a)[0], 4);
    });
  }
}

TEST_F(gpu_streams, of_eight_threads_keep_their_answers_apart) {
  constexpr int threads = 8;
  std::latch start(threads);
  std::vector<std::jthread> users(threads);
  for (int number = 0; number < threads; ++number) {
    users[number] = std::jthread([&start, number] {
      const stream own;
      start.arrive_and_wait();
      for (const auto [what, n, k, count, m] : every_route) {
        pipeline work(own.on, what, n, k, count, m);
        for (int round = 1; round <= 3; ++round) {
          work.set_input(3 * number + round);
          work.queue();
          synchronize(own.on);
          EXPECT_TRUE(work.answers(3 * number + round)) << name(what) << " " << n;
        }
      }
    });
  }
}

// The driver's count of free memory includes other processes, so this needs the card to itself.
TEST_F(gpu_streams, DISABLED_take_a_hundred_thousand_calls_and_leak_nothing) {
  // Chunks of right-hand sides make each call allocate.
  const stream s;
  pipeline work(s.on, routine::lstsq, 6, 20);
  work.set_input(1);
  const auto held_after = [&](int calls) {
    for (int call = 0; call < calls; ++call) {
      work.queue();
      if (call % 100 == 99) synchronize(s.on);
    }
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return std::pair(total - free, mallinfo2().uordblks);
  };
  const auto [warm_device, warm_host] = held_after(1000);
  const auto [device, host] = held_after(100000);
  EXPECT_LE(device, warm_device);
  EXPECT_LT(host, warm_host + 100000) << "a byte for each call";
  EXPECT_TRUE(work.answers(1));
}

}  // namespace
}  // namespace shoal::testing
