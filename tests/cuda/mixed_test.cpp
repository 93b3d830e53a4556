// The kernels for mixed sizes and arrays of pointers: as NVRTC compiles them, and in a CUDA graph.
#include <cuda_runtime.h>

#include "cuda/pointed.hpp"
#include "mixed/scattered.hpp"
#include "shoal/steps/gathering.hpp"
#include "support/graph.hpp"
#include "support/launch_log.hpp"

namespace shoal::testing {
namespace {

using namespace detail::cuda;
using enum scalar_type;

kernel_spec mixed_kernel(routine what, scalar_type type, index_t m, index_t n, index_t k) {
  detail::mixed_job work{what, type, {}};
  work.operands.count = 1000;
  work.operands.square = what != routine::lstsq;
  work.operands.a.rows.most = work.operands.b.rows.most = m;
  work.operands.a.cols.most = n;
  work.operands.b.cols.most = k;
  launch_log heard;
  run_mixed(heard, work);
  EXPECT_EQ(heard.launches.size(), 1U) << "a batch takes one launch";
  return heard.launches.at(0);
}

std::optional<schedule> pointed(routine what, scalar_type type, index_t m, index_t n, index_t k) {
  const auto packed = [&](index_t rows, index_t cols) {
    return detail::any_batch{nullptr, type, 100000, rows, cols, 0, 1, rows};
  };
  return pointed_schedule(make_job(what, {packed(m, n), packed(m, k), packed(n, k)}),
                          {90, 132, 227 << 10});
}

TEST(mixed_kernels, for_small_sizes_stay_in_registers) {
  EXPECT_LE(local_bytes_of(mixed_kernel(routine::solve_spd, f64, 8, 8, 1), 90), most_local_bytes);
  EXPECT_LE(local_bytes_of(mixed_kernel(routine::solve, f32, 8, 8, 1), 90), most_local_bytes);
}

TEST(mixed_kernels, for_least_squares_compile) {
  local_bytes_of(mixed_kernel(routine::lstsq, f32, 64, 4, 1), 90);
}

TEST(mixed_kernels, compile_for_the_oldest_gpu) {
  local_bytes_of(mixed_kernel(routine::solve_lower, c64, 2, 2, 1), 75);
  local_bytes_of(mixed_kernel(routine::solve_upper, f64, 300, 300, 1), 75);
  using detail::staged::erase_as;
  local_bytes_of(step_kernel(erase_as<double>(detail::write_words{}, f64)), 75);
  EXPECT_EQ(local_bytes_of(step_kernel(erase_as<double>(detail::move_pointed{}, f64)), 75), 0);
}

TEST(pointed_kernels, exist_for_small_sizes_and_stay_in_registers) {
  using enum routine;
  for (const routine what : {solve, solve_spd, solve_lower, solve_upper, cholesky, cholesky_solve,
                             lu_factor, lu_solve, qr, lstsq}) {
    const auto steps = pointed(what, f32, 4, 4, has_sides(what) ? 1 : 0);
    ASSERT_TRUE(steps.has_value()) << name(what);
    EXPECT_TRUE(steps->fast->kernel.starts_with("pointed_"));
    if (what == solve || what == qr || what == lstsq) {
      EXPECT_LE(local_bytes_of(*steps->fast, 90), most_local_bytes) << name(what);
    }
    if (steps->general) local_bytes_of(*steps->general, 90);
  }
  EXPECT_EQ(pointed(solve_spd, f64, 32, 32, 1).value().fast->form, "") << "its tuned plan has one";
  EXPECT_FALSE(pointed(solve, f32, 4, 4, 9).has_value());
  EXPECT_FALSE(pointed(solve, f64, 400, 400, 1).has_value());
}

class gpu_mixed : public on_gpu {
 protected:
  /// Captures `call` on a stream of its own after `prepare`, and replays it after each `change`.
  template <class Call, class Change, class Verify>
  static void replay(Call call, Change change, Verify verify) {
    gpu on;
    check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
    call(prepare(on));
    const auto ready = captured(on, [&] { call(on); });
    for (int round = 0; round < 2; ++round) {
      change(round);
      synchronize(gpu{});
      check(cudaGraphLaunch(ready.get(), on.stream));
      synchronize(on);
      verify(round);
    }
    check(cudaStreamDestroy(on.stream));
  }

  reference::generator random{f64, 1};
};

TEST_F(gpu_mixed, a_graph_reads_the_sizes_when_it_runs) {
  for (const request& asked : {random_systems(routine::solve, {3, 8, 5}, 2, random),
                               random_systems(routine::solve_upper, {3, 260, 5}, 1, random),
                               random_least_squares(70, 8, 3, random)}) {
    mixed_case work(gpu{}, f64, asked);
    const auto sizes = work.a.mixed().rows.each;
    const auto change = [&](int round) {
      const std::array first{round == 0 ? -1 : work.a.rows[0]};
      upload(gpu{}, first, std::span(const_cast<int*>(sizes.data()), 1));
    };
    replay([&](executor on) { work.run(on); }, change,
           [&](int round) {
             if (round > 0) return expect_solved(asked, work.fetch(), f64);
             EXPECT_EQ(work.fetch().statuses[0], status::invalid_argument);
           });
  }
}

TEST_F(gpu_mixed, a_graph_reads_the_pointers_when_it_runs) {
  // Eleven right-hand sides go in waves.
  for (const index_t k : {1, 11}) {
    request asked = random_systems(routine::solve, {6, 6, 6}, 1, random);
    asked.order = layout::col_major;
    for (matrix& b : asked.b) b = random.normal(6, k);
    mixed_case work(gpu{}, f64, asked);
    const auto call = [&](executor on) {
      const auto array = [](scattered& s) { return static_cast<double**>(s.pointed().view.data); };
      solve(on, pointers(array(work.a), 3, 6, 6), pointers(array(work.b), 3, 6, k),
            pointers(array(work.x), 3, 6, k), work.statuses.span());
    };
    const auto change = [&](int round) {
      const std::array<void*, 1> first{round == 0 ? nullptr : work.a.addresses[0]};
      upload(gpu{}, first, std::span(static_cast<void**>(work.a.pointed().view.data), 1));
    };
    replay(call, change, [&](int round) {
      if (round > 0) return expect_solved(asked, work.fetch(), f64);
      EXPECT_EQ(work.fetch().statuses[0], status::invalid_argument);
    });
  }
}

}  // namespace
}  // namespace shoal::testing
