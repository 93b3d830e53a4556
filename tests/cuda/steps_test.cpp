// The staged routes as the GPU takes them. All but one test need no GPU.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <optional>
#include <set>

#include "cuda/backend.hpp"
#include "cuda/compiler.hpp"
#include "cuda/qr_relay.hpp"
#include "cuda/vendor.hpp"
#include "shoal/check.hpp"
#include "shoal/device_array.hpp"
#include "shoal/steps/qr_teams.hpp"
#include "staged/qr_teams.hpp"
#include "staged/routines.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/launch_log.hpp"

namespace shoal::testing {
namespace {

using namespace detail::cuda;
using namespace detail::staged;
using detail::matrices;
using detail::route;

constexpr team_limits h100_teams{116, 225 << 10};

struct listener final : launch_log<engine> {
  void run_directly(const detail::job& /*work*/) override {}
  void multiply(batch_of /*each*/, const product& /*p*/) override {}
  void solve(batch_of /*each*/, const triangular_system& /*s*/) override {}
  void factor_cholesky(batch_of /*each*/, const matrices& /*a*/, int* /*failed*/) override {}
  void factor_lu(batch_of /*each*/, const matrices& /*a*/, const matrices& /*pivots*/,
                 int* /*failed*/) override {}
  index_t pivot_bytes() const override { return 8; }
  void factor_qr(batch_of /*each*/, const matrices& /*a*/, const matrices& /*tau*/) override {}
  team_limits teams_for_qr(scalar_type type, const matrices& a) const override {
    return suits_relay(type, a) ? team_limits{} : h100_teams;
  }
  bool has_blas() const override { return true; }
  void multiply_hermitian(batch_of /*each*/, const hermitian_product& /*p*/) override {}
  void decompose_hermitian(batch_of /*each*/, const matrices& /*a*/, const matrices& /*values*/,
                           int* /*failed*/) override {}
  bool finds_any(batch_of /*each*/, const int* /*flags*/) override { return true; }
};

void expect_steps_compile(scalar_type type, int architecture) {
  listener heard;
  const auto listen = [&](routine what, route way, index_t m, index_t n, index_t count = 2) {
    detail::job work = make_job(what, {.a = {nullptr, type, count, m, n},
                                       .b = {nullptr, type, count, m, 2},
                                       .estimates = what == routine::solve});
    work.way = way;
    work.args.rcond = 0.01;
    run(heard, work, 0, count);
  };
  for (const routine what :
       {routine::solve_spd, routine::solve, routine::pivoted_qr, routine::lstsq, routine::det}) {
    listen(what, route::blocked, 40, 40);
  }
  // The matrices have no stride between them, so the square ones are shared.
  listen(routine::solve, route::vendor, 40, 40);
  listen(routine::eigh, route::blocked, 70, 70);
  listen(routine::eigh, route::vendor, 600, 600);
  listen(routine::qr, route::vendor, 9000, 40);
  listen(routine::lstsq, route::vendor, 2000, 40);
  listen(routine::solve_spd, route::vendor, 40, 40, 1);
  listen(routine::lstsq, route::compressed, 5000, 3);
  std::set<std::string_view> names;
  for (const kernel_spec& spec : heard.kernels) {
    const compiled kernel = compile(spec.source(), architecture);
    EXPECT_EQ(kernel.log.find("warning"), std::string::npos) << kernel.log;
    names.insert(spec.kernel);
  }
  EXPECT_EQ(names.size(), 33U) << "every step must be among them";
}

TEST(steps, compile_in_float_for_the_oldest_gpu) { expect_steps_compile(scalar_type::f32, 75); }
TEST(steps, compile_in_complex_double) { expect_steps_compile(scalar_type::c128, 90); }

struct batch_size {
  index_t m, n, k, count;
};

void expect_within_memory_limit(routine what, scalar_type type, batch_size size,
                                index_t copy_bytes = sizeof(double),
                                std::optional<double> rcond = {}) {
  const auto [m, n, k, count] = size;
  const bool has_b = what != routine::qr && what != routine::svd && what != routine::eigh;
  detail::job work = make_job(what, {.a = {nullptr, type, count, m, n, m * n, n, 1},
                                     .b = {nullptr, type, count, m, has_b ? k : 0}});
  if ((work.is_square() || what == routine::eigh) && m != n) return;
  if (rcond) work.args.rcond = *rcond;
  const auto entries = [](detail::matrix_size s) { return s.rows * s.cols; };
  const index_t operands = m * (n + work.args.k) + entries(work.x_size()) + entries(work.y_size());
  for (const route way : {route::blocked, route::vendor}) {
    work.way = way;
    if (work.needs_vendor_spectrum()) continue;  // cuSOLVER alone asks for more.
    listener heard;
    run(heard, work, 0, count);
    const auto waves = std::ranges::count(heard.launches, "record_statuses", &kernel_spec::kernel) +
                       std::ranges::count(heard.launches, "conclude_solve", &kernel_spec::kernel);
    const index_t copy = operands * copy_bytes * detail::ceil_div(count, waves);
    EXPECT_LE(heard.most_live_bytes - copy + blas_workspace_bytes,
              operands * bytes_of(type) * count / 10 + (64 << 20))
        << name(what) << " " << m << " x " << n << ", " << k << " sides, " << name(way);
  }
}

TEST(steps, take_a_tenth_of_the_operands_and_64_mib_beyond_a_copy_of_those_in_flight) {
  const std::vector<batch_size> sizes{
      {300, 300, 1, 400},    {700, 700, 20, 60},    {1800, 1800, 1, 5},   {8000, 8000, 1, 1},
      {9000, 3000, 20, 1},   {30000, 3000, 1, 1},   {3000, 3100, 1, 1},   {1450, 17000, 1, 1},
      {3000, 3000, 3000, 1}, {1400, 1500, 1400, 1}, {64, 64, 1000000, 1}, {1000000, 40, 20, 1},
      {40, 1000000, 1, 1},   {200000, 300, 20, 1},  {64, 64, 1, 9000},    {900, 70, 1, 1000},
      {900, 70, 12, 1000},   {1000, 50, 1000, 200}, {70, 900, 1, 1000},   {1500, 1000, 1, 30},
      {900000, 175, 1, 1},   {175, 900000, 9, 1}};
  for (const routine what : {routine::solve, routine::solve_spd, routine::lstsq, routine::qr,
                             routine::svd, routine::eigh}) {
    for (const batch_size& size : sizes) expect_within_memory_limit(what, scalar_type::f64, size);
  }
}

TEST(steps, keep_that_limit_in_the_bytes_of_long_and_thin_float_problems) {
  const std::vector<batch_size> sizes{
      {1000000, 40, 1, 1}, {300000, 170, 9, 1}, {70000, 60, 20, 90}};
  for (const routine what : {routine::lstsq, routine::qr, routine::svd}) {
    for (const batch_size& size : sizes)
      expect_within_memory_limit(what, scalar_type::f32, size, sizeof(float));
  }
}

TEST(steps, keep_that_limit_where_the_copy_of_a_float_problem_is_in_double) {
  for (const index_t p : {1000, 3100, 6000}) {
    for (const index_t times : {1, 2, 12, 24}) {
      expect_within_memory_limit(routine::lstsq, scalar_type::f32, {times * p + 30, p, 9, 1});
      expect_within_memory_limit(routine::lstsq, scalar_type::f32, {p, times * p + 30, 1, 1});
    }
  }
}

TEST(steps, keep_that_limit_with_the_widest_blocks_of_reflections) {
  for (const scalar_type type : {scalar_type::f32, scalar_type::c64, scalar_type::c128}) {
    const index_t copy_bytes = bytes_of(detail::widened_type(type));
    for (const index_t p : {4097, 6000}) {
      for (const routine what : {routine::lstsq, routine::qr, routine::svd}) {
        expect_within_memory_limit(what, type, {p, p, 1, 1}, copy_bytes);
        expect_within_memory_limit(what, type, {2 * p - 2, p, 1, 1}, copy_bytes);
      }
      expect_within_memory_limit(routine::lstsq, type, {p, 2 * p - 1, 1, 1}, copy_bytes);
    }
  }
}

TEST(steps, keep_that_limit_with_a_high_cut_off) {
  const std::vector<batch_size> sizes{{128, 128, 1, 200},
                                      {256, 286, 1, 1000},
                                      {1025, 256, 1, 16},
                                      {1100, 1030, 1, 40},
                                      {30000, 1100, 1, 3}};
  for (const batch_size& size : sizes)
    expect_within_memory_limit(routine::lstsq, scalar_type::c128, size, 2 * sizeof(double), 0.01);
}

TEST(steps, keep_that_limit_where_the_rows_just_outgrow_a_team) {
  for (const scalar_type type : {scalar_type::f32, scalar_type::c64}) {
    const index_t copy_bytes = bytes_of(detail::widened_type(type));
    const index_t m = most_team_rows(h100_teams, copy_bytes) + 100;
    for (const index_t aspect : {49, 73, 97, 200}) {
      for (const routine what : {routine::lstsq, routine::qr, routine::svd})
        expect_within_memory_limit(what, type, {m, m / aspect, 1, 1}, copy_bytes);
      expect_within_memory_limit(routine::lstsq, type, {m / aspect, m, 1, 1}, copy_bytes);
    }
  }
}

TEST(steps, of_the_relay_keep_their_longest_columns_in_registers) {
  for (const scalar_type type : {scalar_type::f32, scalar_type::c128}) {
    matrices a{.rows = 1024, .cols = 40};
    while (suits_relay(type, {.rows = 2 * a.rows, .cols = a.cols})) a.rows *= 2;
    launch_log heard;
    relay_qr(heard, {type, 1}, a, {});
    relay_qr(heard, {type, 1}, a.row_range(0, a.rows / 2), {});
    ASSERT_EQ(heard.kernels.size(), 2U);
    heard.expect_in_registers(type == scalar_type::f32 ? 75 : 90);
  }
}

TEST(steps, of_teams_fit_the_blocks_and_the_shared_memory_of_any_gpu) {
  for (const team_limits limits :
       {h100_teams, team_limits{35, 62 << 10}, team_limits{2, 46 << 10}}) {
    for (const index_t bytes : {4, 8, 16}) {
      for (index_t rows = 1; rows < 2000000; rows += 1 + rows / 50) {
        const matrices a{.element_bytes = bytes, .rows = rows, .cols = 2000};
        const auto plan = plan_teams(limits, a, 1 + rows % 200);
        ASSERT_TRUE(plan || 9 * rows * bytes > limits.blocks * limits.bytes) << rows;
        if (!plan) continue;
        const detail::qr_in_teams step{
            a.col_range(0, plan->width), {}, {.rows = plan->members + 1}, nullptr};
        ASSERT_LE(step.parts(), limits.blocks);
        ASSERT_LE(step.workspace_bytes(step.lanes, bytes), limits.bytes);
      }
    }
  }
}

using gpu_engine = on_gpu;

// A call comes this way only with several gigabytes.
TEST_F(gpu_engine, leaves_what_the_relay_cannot_take_to_cusolver) {
  constexpr index_t m = 12;
  constexpr index_t n = 900;
  constexpr index_t count = 2;
  ASSERT_FALSE(suits_relay(scalar_type::f64, {.rows = m, .cols = n}));
  const matrix both = reference::generator(scalar_type::f64, 1).normal(m, count * n);
  std::vector<double> entries;
  for (const auto entry : both.entries()) entries.push_back(entry.real());
  auto a = to_device(gpu{}, std::span(entries));
  device_array<double> tau(gpu{}, count * m);
  run_steps(gpu{}, [&](engine& on) {
    on.factor_qr({scalar_type::f64, count}, {a.data(), sizeof(double), m, n, m * n, 1, m},
                 {tau.data(), sizeof(double), m, 1, m, 1, m});
  });
  matrix factors(m, count * n);
  std::ranges::copy(to_host(a), factors.entries().begin());
  for (index_t problem = 0; problem < count; ++problem) {
    const matrix given = both.block(0, problem * n, m, n);
    const matrix r = factors.block(0, problem * n, m, n).only(part::upper);
    const matrix gram = given.adjoint() * given;
    EXPECT_LT((r.adjoint() * r - gram).norm(), 30 * 0x1p-52 * gram.norm());
    EXPECT_NEAR(to_host(tau)[problem * m], 1 - (given(0, 0) / r(0, 0)).real(), 1e-14);
  }
}

TEST(vendor_declarations, agree_with_the_headers) {
  using is = blas_constants;
  EXPECT_EQ((std::vector{is::plain, is::transposed, is::adjoint, is::lower, is::upper, is::left,
                         is::right, is::non_unit, is::unit, is::with_vectors}),
            (std::vector<int>{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_FILL_MODE_LOWER,
                              CUBLAS_FILL_MODE_UPPER, CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT,
                              CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT, CUSOLVER_EIG_MODE_VECTOR}));
  for (int code = 1; code <= CUSOLVER_STATUS_INVALID_WORKSPACE; ++code) {
    EXPECT_EQ(cusolver_api::words(code),
              detail::cusolver_words(static_cast<cusolverStatus_t>(code)));
  }
}

TEST(vendor_declarations, load_and_name_a_failed_call) {
  expect_error("cublasSetStream_v2 failed with CUBLAS_STATUS_NOT_INITIALIZED",
               [] { cublas().set_stream(nullptr, nullptr); });
  EXPECT_NO_THROW(cusolver());
}

}  // namespace
}  // namespace shoal::testing
