// Kernels through NVRTC and nvcc, which needs no GPU.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <regex>

#include "cuda/compiler.hpp"
#include "cuda/route.hpp"
#include "cuda/schedule.hpp"
#include "reference/temporary_folder.hpp"
#include "rows.hpp"
#include "support/assembler_report.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/scopes.hpp"

namespace shoal::bench {

void PrintTo(const row& r, std::ostream* out) {
  *out << std::regex_replace(r.name(), std::regex(" "), "_");
}

}  // namespace shoal::bench

namespace shoal::testing {
namespace {

using namespace detail::cuda;
using bench::row;

/// What the back end would run for a row, on a GPU with the least shared memory of its kind.
schedule schedule_for(const row& r, int architecture) {
  const auto view = [&](scalar_type type, index_t rows, index_t cols) {
    return reference::host_batch(type, r.order, 2, rows, cols).view(nullptr);
  };
  const index_t p = std::min(r.m, r.n);
  detail::job_operands at{view(r.type, r.m, r.n), view(r.type, r.m, r.k), view(r.type, r.n, r.k)};
  if (!has_sides(r.what)) at.x = at.a;
  at.estimates = r.what == routine::solve_upper;
  if (is_qr(r.what)) at = {at.a, {}, view(r.type, r.m, p), view(r.type, p, r.n)};
  if (r.what == routine::eigh || r.what == routine::svd) {
    at = {.a = at.a, .x = view(r.type, r.m, p), .values = view(detail::real_type(r.type), p, 1)};
    if (r.what == routine::svd) at.y = view(r.type, p, r.n);
  }
  const detail::job work = make_job(r.what, at);
  return {work, {architecture, 40, 64 << 10}, register_plan(work, architecture)};
}

std::string nvcc_report(const std::string& source) {
  const reference::temporary_folder folder;
  const std::string stem = folder.path() + "/kernel";
  std::ofstream(stem + ".cu") << source;
  const std::string command =
      "'" SHOAL_NVCC "' -std=c++20 -arch=sm_90 -cubin -Xptxas -v -I'" SHOAL_INCLUDE_DIR "' '" +
      stem + ".cu' -o '" + stem + ".cubin' > '" + stem + ".log' 2>&1";
  const int outcome = std::system(command.c_str());
  std::ifstream log(stem + ".log");
  std::string report(std::istreambuf_iterator<char>(log), {});
  EXPECT_EQ(outcome, 0) << report;
  return report;
}

class target_rows : public ::testing::TestWithParam<row> {};

TEST_P(target_rows, stay_in_registers_with_nvrtc) {
  const schedule steps = schedule_for(GetParam(), 90);
  EXPECT_LE(local_bytes(compile(steps.fast.value().source(), 90).log), most_local_bytes);
}

TEST_P(target_rows, stay_in_registers_with_nvcc) {
  const schedule steps = schedule_for(GetParam(), 90);
  EXPECT_LE(local_bytes(nvcc_report(steps.fast.value().source())), most_local_bytes);
}

SHOAL_RUN_ON(target_rows, bench::gpu_rows());

class spectral_rows : public target_rows {};

TEST_P(spectral_rows, stay_in_registers_with_nvrtc) {
  const schedule steps = schedule_for(GetParam(), 90);
  EXPECT_LE(local_bytes(compile(steps.fast.value().source(), 90).log), most_local_bytes);
}

SHOAL_RUN_ON(spectral_rows, bench::spectral_rows());

TEST(other_kernels, compile_for_old_and_new_gpus) {
  using enum routine;
  using enum scalar_type;
  const std::vector<std::pair<row, int>> spread{
      {{cholesky, c64, 9, 9, 0, 2}, 75},
      {{cholesky, f64, 300, 300, 0, 2}, 80},
      {{solve_spd, c128, 20, 20, 19, 2, 0, layout::padded_rows}, 86},
      {{cholesky_solve, f32, 50, 50, 2, 2, 0, layout::col_major}, 89},
      {{solve_lower, c128, 3, 3, 1, 2}, 90},
      {{solve_upper, f64, 17, 17, 4, 2, 0, layout::interleaved}, 100},
      {{lu_factor, c64, 7, 7, 0, 2}, 75},
      {{lu_solve, f64, 9, 9, 2, 2}, 80},
      {{pivoted_qr, f64, 9, 6, 0, 2}, 90},
      {{qr, c64, 30, 5, 0, 2}, 120},
      {{lstsq, f32, 2000, 5, 2, 2}, 75},
      {{lstsq, c64, 3, 9, 1, 2}, 90},
      {{solve_hermitian, c64, 9, 9, 2, 2}, 75},
      {{det, c128, 5, 5, 0, 2}, 80},
      {{cholesky_downdate, f32, 9, 9, 1, 2}, 86},
      {{eigh, c128, 70, 70, 0, 2}, 75},
      {{svd, c64, 3, 40, 0, 2}, 90},
      {{lstsq, f64, 64, 8, 1, 2}, 999}};
  for (const auto& [r, architecture] : spread) {
    const schedule steps = schedule_for(r, architecture);
    for (const auto& spec : {steps.fast, steps.general, steps.merge}) {
      if (!spec) continue;
      const compiled kernel = compile(spec->source(), architecture);
      EXPECT_NE(kernel.image.find(spec->entry_name()), std::string::npos) << spec->source();
      EXPECT_EQ(kernel.log.find("warning"), std::string::npos) << kernel.log;
    }
  }
}

TEST(schedules, serve_jobs_that_differ_only_in_their_addresses) {
  alignas(16) std::array<float, 8> memory{};
  const auto job_at = [&](int offset, index_t count = 2, index_t row_stride = 6) {
    return make_job(routine::cholesky,
                    {{&memory.at(offset), scalar_type::f32, count, 6, 6, 64, row_stride, 1}});
  };
  EXPECT_TRUE(are_alike(job_at(0), job_at(4)));
  EXPECT_TRUE(are_alike(job_at(1), job_at(5)));
  EXPECT_FALSE(are_alike(job_at(0), job_at(2)));
  EXPECT_FALSE(are_alike(job_at(0), job_at(0, 3)));
  EXPECT_FALSE(are_alike(job_at(0), job_at(0, 2, 7)));
}

TEST(routes, keep_nearly_square_float_fits_from_the_direct_kernels) {
  using enum scalar_type;
  using detail::route;
  const auto chosen = [](scalar_type type, index_t m, index_t n, index_t count) {
    const detail::job work =
        make_job(routine::lstsq, {{nullptr, type, count, m, n}, {nullptr, type, count, m, 1}});
    return preferred_route(work, register_plan(work, 90).has_value());
  };
  EXPECT_EQ(chosen(f32, 128, 128, 512), route::blocked);
  EXPECT_EQ(chosen(f32, 64, 64, 1), route::vendor);
  EXPECT_EQ(chosen(f32, 512, 128, 512), route::direct);
  EXPECT_EQ(chosen(f64, 64, 64, 512), route::direct);
  EXPECT_EQ(chosen(f64, 4096, 256, 4), route::vendor);
  EXPECT_EQ(chosen(f64, 4096, 256, 5), route::blocked);
  EXPECT_EQ(chosen(f64, 4097, 256, 5), route::vendor);
  EXPECT_EQ(chosen(f64, 2000, 2000, 20), route::vendor) << "a wave holds too few of these";
}

TEST(other_kernels, whose_workspace_would_be_vast_are_refused) {
  constexpr index_t n = 70000000;
  const detail::any_batch flat{nullptr, scalar_type::f32, 1, 1, n, n, n, 1};
  expect_error("the matrix is 1 x 70000000; expected a shape that needs at most 4 GiB", [&] {
    schedule(make_job(routine::qr, {flat}), {90, 132, 64 << 10}, std::nullopt);
  });
}

TEST(other_kernels, of_a_user_compile_at_every_scope) {
  std::size_t turn = 0;
  for (const scope& s : scopes_of<float>(scalar_type::f32)) {
    constexpr std::array turns{routine::solve_spd, routine::lstsq, routine::solve,
                               routine::pivoted_qr};
    const routine what = turns.at(turn++ % turns.size());
    const compiled kernel = compile(user_source(s, what), 90);
    EXPECT_EQ(kernel.log.find("warning"), std::string::npos) << s.name << kernel.log;
  }
}

TEST(other_kernels, that_do_not_compile_give_the_compilers_words) {
  const std::string mismatch = R"(#include "shoal/shoal.hpp"
    __global__ void k(float* p) {
      (void)shoal::solve_spd(shoal::thread{}, shoal::view<3, 3>(p), shoal::view<2>(p), shoal::view<3>(p));
    })";
  expect_error("nvrtcCompileProgram failed with NVRTC_ERROR_COMPILATION", [] { compile("?", 90); });
  expect_error("the sizes of the operands do not fit together", [&] { compile(mismatch, 90); });
  expect_error("the GPU is sm_30", [] { compile("", 30); });
}

}  // namespace
}  // namespace shoal::testing
