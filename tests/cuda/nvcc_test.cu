// Kernels as a user compiles them with nvcc, with other libraries' types.
#include <cooperative_groups.h>

#include <cuda/std/complex>
#include <cuda/std/mdspan>

#include "shoal/adapters.hpp"
#include "shoal/host.hpp"
#include "shoal/shoal.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using number = ::cuda::std::complex<float>;

/// Odd tiles leave at once; even ones solve (2 -i; i 2) x = (2 - i, 2 + i).
__global__ void solve_in_a_tile(number* x, status* outcomes) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  if (tile.meta_group_rank() % 2 == 1) return;
  const unsigned problem = tile.meta_group_rank() / 2;
  const number a[4] = {{2, 0}, {0, 0}, {0, 1}, {2, 0}};
  const number b[2] = {{2, -1}, {2, 1}};
  const ::cuda::std::mdspan<const number, ::cuda::std::extents<int, 2, 2>> matrix(a);
  const ::cuda::std::mdspan<number, ::cuda::std::extents<int, 2>> solution(x + 2 * problem);
  const status outcome = solve_spd(group_of(tile), view_of(matrix), view<2>(b), view_of(solution));
  if (tile.thread_rank() == 0) outcomes[problem] = outcome;
}

/// A two-dimensional block fits y = 3 + 2 t to rows that it makes in shared memory.
__global__ void fit_in_a_block(int rows, double* line, lstsq_result* result) {
  using group = block<128>;
  constexpr index_t bytes = lstsq_workspace<double, group>(200, 2);
  __shared__ block_scratch scratch;
  __shared__ __align__(16) unsigned char memory[bytes];
  __shared__ double a[200][2], y[200], x[2];
  const group g(scratch);
  for (int i = g.rank(); i < rows; i += g.size) {
    a[i][0] = 1;
    a[i][1] = i;
    y[i] = 3 + 2 * i;
  }
  const lstsq_result fit = lstsq(g, view(a[0], rows, 2), view(y, rows), view<2>(x), discard{},
                                 default_rcond, workspace{memory, bytes});
  if (g.rank() == g.size - 1) {
    line[0] = x[0];
    line[1] = x[1];
    *result = fit;
  }
}

/// Each of two warps fits y = 3 + 2 t to half of the rows that it generates, and the first merges.
__global__ void fit_generated_rows(index_t rows, double* line, regression_summary* summary) {
  __shared__ double other[factor_size(2)];
  const int half = threadIdx.x / warp::size;
  running_regression fit(warp{}, fixed<2>{});
  fit.add(rows / 2, [&](index_t i) {
    const double t = 2 * i + half;
    return observation<1>{{t}, 3 + 2 * t};
  });
  if (half == 1) fit.save(other);
  __syncthreads();
  if (half == 1) return;
  fit.merge(other);
  const regression_summary found = fit.solve(regression_terms<double>{line});
  if (threadIdx.x == 0) *summary = found;
}

class gpu_nvcc : public on_gpu {};

TEST_F(gpu_nvcc, adapts_cooperative_groups_mdspan_and_complex) {
  device_array<number> x(gpu{}, 8);
  device_array<status> outcomes(gpu{}, 4);
  solve_in_a_tile<<<1, 32>>>(x.data(), outcomes.data());
  check(cudaGetLastError());
  EXPECT_EQ(to_host(outcomes), std::vector(4, status::ok));
  for (const number z : to_host(x)) EXPECT_LT(::cuda::std::abs(z - 1.0F), 1e-6);
}

TEST_F(gpu_nvcc, fits_in_shared_memory) {
  device_array<double> line(gpu{}, 2);
  device_array<lstsq_result> result(gpu{}, 1);
  fit_in_a_block<<<1, dim3(16, 8)>>>(150, line.data(), result.data());
  check(cudaGetLastError());
  EXPECT_EQ(to_host(result)[0].rank, 2);
  EXPECT_NEAR(to_host(line)[0], 3, 1e-12);
  EXPECT_NEAR(to_host(line)[1], 2, 1e-12);
}

TEST_F(gpu_nvcc, fits_rows_that_are_never_stored) {
  device_array<double> line(gpu{}, 2);
  device_array<regression_summary> summary(gpu{}, 1);
  fit_generated_rows<<<1, 64>>>(10000, line.data(), summary.data());
  check(cudaGetLastError());
  EXPECT_EQ(to_host(summary)[0].nobs, 10000);
  EXPECT_NEAR(to_host(line)[0], 3, 1e-10);
  EXPECT_NEAR(to_host(line)[1], 2, 1e-13);
}

}  // namespace
}  // namespace shoal::testing
