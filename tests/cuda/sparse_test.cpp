// The sparse solvers' kernels as the GPU would take them, and their use of streams and graphs.
#include <cuda_runtime.h>

#include "cuda/cusparse.hpp"
#include "sparse/support.hpp"
#include "support/errors.hpp"
#include "support/graph.hpp"
#include "support/launch_log.hpp"

#if __has_include(<cusparse.h>)
#include <cusparse.h>
using sparse_constants = shoal::detail::cuda::sparse_constants;
static_assert(sparse_constants::plain == CUSPARSE_OPERATION_NON_TRANSPOSE);
static_assert(sparse_constants::from_zero == CUSPARSE_INDEX_BASE_ZERO);
static_assert(sparse_constants::int32 == CUSPARSE_INDEX_32I);
static_assert(sparse_constants::deterministic == CUSPARSE_SPMV_CSR_ALG2);
#endif

namespace shoal::testing {
namespace {

using namespace detail;

/// What an H100 would launch for systems that are `sizes` times as large as ash219.
launch_log<> listen(sparse_method method, scalar_type type, index_t sets,
                    const std::vector<int>& sizes) {
  std::vector<sparse_shape> shapes(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    shapes[i].rows = 219 * sizes[i];
    shapes[i].cols = 85 * sizes[i];
    shapes[i].entries = 438 * sizes[i];
  }
  staged::sparse_job work{type, {}, shapes};
  work.problems.systems = work.problems.last = std::ssize(sizes);
  work.problems.sets = sets;
  work.problems.settings.method = method;
  staged::sparse_device device{132, 225 << 10};
  if (work.wants_library()) device.plan_product = [](const staged::csr_product&) { return [] {}; };
  launch_log on;
  run(on, device, work);
  return on;
}

TEST(sparse_kernels, suit_the_sizes_and_the_count) {
  const auto heard = [](index_t sets, const std::vector<int>& sizes) {
    std::string text;
    for (const auto& spec : listen(sparse_method::lsmr, scalar_type::f64, sets, sizes).launches)
      text += std::string(spec.kernel) + " " + std::to_string(spec.lanes) + ";";
    return text;
  };
  EXPECT_EQ(heard(10000, {1}), "lsmr_by_group 32;");
  EXPECT_EQ(heard(10000, {500}), "lsmr_by_group 512;");
  EXPECT_EQ(heard(1, {100}), "lsmr_by_grid 512;");
  EXPECT_EQ(heard(4, {5000}), "lsmr_by_grid 512;");
  EXPECT_EQ(heard(1, {20000}), "lsmr_by_sweep 256;");
  EXPECT_EQ(heard(1, {5000, 15, 3, 1}),
            "lsmr_by_grid 512;lsmr_by_group 512;lsmr_by_group 128;lsmr_by_group 32;");
}

TEST(sparse_kernels, for_the_target_row_stay_in_registers) {
  const auto heard = listen(sparse_method::lsmr, scalar_type::f64, 10000, {1});
  EXPECT_EQ(heard.kernels.size(), 1U);
  heard.expect_in_registers(90);
}

TEST(sparse_kernels, of_every_other_kind_compile_for_the_oldest_gpu) {
  for (const auto& sizes : {std::vector{5000, 15}, {20000}}) {
    for (const auto& spec : listen(sparse_method::cg, scalar_type::f32, 1, sizes).kernels)
      local_bytes_of(spec, 75);
  }
}

TEST(sparse_kernels, find_every_function_of_cusparse) {
  const auto& attempt = load_attempt<cuda::cusparse_api>::once();
  if (attempt.failure.find("SHOAL_CUDA_LIBRARY_PATH") != std::string::npos)
    GTEST_SKIP() << attempt.failure;
  ASSERT_EQ(attempt.failure, "");
  EXPECT_TRUE(cuda::cusparse_api::words(3).starts_with("CUSPARSE_STATUS_INVALID_VALUE: "));
}

class gpu_sparse : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!have_gpu()) GTEST_SKIP() << "this machine has no GPU";
    check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
  }
  void TearDown() override {
    if (on.stream != nullptr) check(cudaStreamDestroy(on.stream));
  }

  /// One system with a planted solution, on the stream.
  struct planted {
    planted(gpu on, index_t n)
        : on(on), system(csr_generator().spd(n)), exact(csr_generator().vector(n)) {}

    void solve(executor where) {
      lsmr(where, a, {batch(values, 1, a.entries()), batch(b, 1, a.rows())},
           {.x = batch(x, 1, a.cols()), .statuses = statuses});
    }
    /// And spoils the results for the next time.
    numbers expect_solved() {
      numbers got = to_host(x);
      EXPECT_EQ(to_host(statuses)[0], status::ok);
      EXPECT_LE(relative_error(got, exact), 1e-7);
      check(cudaMemsetAsync(x.data(), 0xff, x.size() * sizeof(double), on.stream));
      return got;
    }

    gpu on;
    csr_system system;
    numbers exact;
    csr_pattern a{on, system.pattern()};
    device_array<double> values = to_device(on, system.values),
                         b = to_device(on, system.times(exact));
    device_array<double> x{on, exact.size()};
    device_array<status> statuses{on, 1};
  };

  gpu on;
};

TEST_F(gpu_sparse, groups_and_grids_can_be_captured_after_prepare) {
  for (const index_t n : {30, 2500, 20000}) {
    planted p(on, n);
    p.solve(prepare(on));
    const auto graph = captured(on, [&] { p.solve(on); });
    p.solve(on);
    const numbers direct = p.expect_solved();
    for (int launch = 0; launch < 2; ++launch) {
      check(cudaGraphLaunch(graph.get(), on.stream));
      EXPECT_EQ(p.expect_solved(), direct);
    }
  }
}

TEST_F(gpu_sparse, a_pattern_and_one_large_solve_refuse_a_capture_and_queue_nothing) {
  planted p(on, 1600000);
  p.solve(prepare(on));
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(on.stream, cudaStreamCaptureModeGlobal));
  expect_error("the stream is being captured", [&] { csr_pattern(on, p.system.pattern()); });
  expect_error("one large system", [&] { p.solve(on); });
  check(cudaStreamEndCapture(on.stream, &graph));
  std::size_t nodes = 1;
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  check(cudaGraphDestroy(graph));
  EXPECT_EQ(nodes, 0U);

  p.solve(on);
  const numbers first = p.expect_solved();
  p.solve(on);
  EXPECT_EQ(p.expect_solved(), first);
}

}  // namespace
}  // namespace shoal::testing
