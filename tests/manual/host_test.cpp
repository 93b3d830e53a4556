// The manual's host code. A sample that is given its executor runs on the CPU, whatever it calls
// that variable. One that names a GPU itself is compiled and linked.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <shoal/host.hpp>
#include <vector>

#if defined(MANUAL_HAS_CUDA)
#include <cublas_v2.h>
#include <cuda_runtime.h>
#endif

namespace on_a_gpu {

using stream_t = CUstream_st*;
using statuses_t = std::span<shoal::status>;

void readme(stream_t stream, const float* a, const float* b, float* x, float* rss,
            std::span<int> ranks, statuses_t statuses, int count) {
#include "samples/README/shoal-3.inc"
}

void batched(stream_t stream, const std::vector<double>& host_a, const std::vector<double>& host_b,
             int count) {
#include "samples/batched/over-a-batch.inc"
}

void passes(stream_t stream, float* data, const float* means, float* squares, float* turned,
            int count, int m, int n) {
#include "samples/passes/batched-from-c.inc"
}

void copies(shoal::gpu on, float* host, float* device, int count, int m, int n) {
  using shoal::batch;
#include "samples/passes/copies-that-transpose.inc"
}

void sparse(stream_t stream, std::span<const int> indptr, std::span<const int> indices,
            const double* values, const double* b, double* x, std::span<shoal::index_t> iterations,
            statuses_t statuses, int count, int m, int n) {
#include "samples/sparse/c.inc"
}

void out_of_core(double* a, const double* b, double* x, int n) {
#include "samples/out-of-core/larger-than-the-gpu.inc"
}

#if defined(MANUAL_HAS_CUDA)
void capture(cudaStream_t stream, const double* H, const double* g, double* dx, statuses_t statuses,
             int count) {
#include "samples/streams/capturing-a-graph.inc"
}

void cublas(cublasHandle_t handle, cudaStream_t stream, double* const* a_array,
            double* const* b_array, int* pivots, int* infos, int n, int nrhs, int lda, int ldb,
            int count) {
#include "samples/from-cublas/coming-from-cublas-and-cusolver.inc"
}
#endif

}  // namespace on_a_gpu

namespace {

constexpr int count = 3;

/// Room for any operand below.
constexpr int room = 1024;

std::vector<double> noise() {
  static std::minstd_rand bits;
  std::vector<double> values(room);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(bits);
  return values;
}

/// Any matrix of order up to 6 that starts on the diagonal is positive definite.
std::vector<double> dominant(int leading, int stride) {
  std::vector<double> values = noise();
  for (int p = 0; p < count; ++p) {
    for (int i = 0; i < leading; ++i) values[p * stride + i * (leading + 1)] = 10;
  }
  return values;
}

std::vector<double*> addresses(std::vector<double>& values, int stride) {
  return {values.data(), values.data() + stride, values.data() + 2 * stride};
}

/// Every sample run here must leave `ok` in all the statuses.
class manual : public ::testing::Test {
 protected:
  const shoal::cpu gpu{}, where{};
  std::vector<shoal::status> statuses = std::vector(count, shoal::status::invalid_argument);

  void TearDown() override { EXPECT_EQ(std::ranges::count(statuses, shoal::status::ok), count); }
};

/// Padded systems behind arrays of pointers.
class manual_on_pointers : public manual {
 protected:
  static constexpr int n = 5, nrhs = 2, lda = 6, ldb = 7, stride = 64;
  std::vector<double> matrices = dominant(lda, stride), sides = noise();
  const std::vector<double> given_matrices = matrices, given_sides = sides;
  const std::vector<double*> a_array = addresses(matrices, stride);
  const std::vector<double*> b_array = addresses(sides, stride);

  void expect_solved_in_place() const {
    for (int p = 0; p < count; ++p) {
      for (int e = 0; e < n * nrhs; ++e) {
        const int i = e % n;
        const int column = p * stride + e / n * ldb;
        double sum = 0;
        for (int j = 0; j < n; ++j)
          sum += given_matrices[p * stride + i + j * lda] * sides[column + j];
        EXPECT_NEAR(sum, given_sides[column + i], 1e-14);
      }
    }
  }
};

TEST_F(manual_on_pointers, replaces_getrf_and_getrs) {
#include "samples/from-cublas/coming-from-cublas-and-cusolver-2.inc"
  expect_solved_in_place();
}

TEST_F(manual_on_pointers, factors_and_solves) {
  std::vector<int> pivot_array(count * n);
#include "samples/mixed-sizes/arrays-of-pointers.inc"
  expect_solved_in_place();
}

TEST_F(manual_on_pointers, makes_any_other_call) {
  const auto a = shoal::pointers(a_array, count, n, n, lda);
  const auto b = shoal::pointers(b_array, count, n, nrhs, ldb);
  const auto x = b;
  std::vector<double> conditions(count);
#include "samples/mixed-sizes/any-other-call.inc"
  expect_solved_in_place();
  EXPECT_GE(std::ranges::min(conditions), 1);
}

TEST_F(manual_on_pointers, solves_mixed_sizes) {
  const std::vector orders{lda, 1, lda};
#include "samples/mixed-sizes/mixed-sizes.inc"
}

TEST_F(manual, pursues) {
  constexpr int m = 16, atoms = 32;
  auto d = noise(), y = noise(), values = noise();
  std::vector<int> indices(room);
#include "samples/omp/over-a-batch-in-c.inc"
}

TEST_F(manual, streams_a_batch) {
  namespace ooc = shoal::out_of_core;
  const ooc::options how{.where = where};
  auto a = dominant(6, 36), b = noise(), x = noise();
#include "samples/out-of-core/a-batch-in-chunks.inc"
}

TEST_F(manual, regresses) {
  constexpr int m = 20, p = 2;
  auto x = noise(), y = noise(), coef = noise(), errors = noise(), r2 = noise();
#include "samples/regression-cpp/over-a-batch.inc"
}

TEST_F(manual, decomposes) {
  auto a = noise(), u = noise(), s = noise(), vh = noise();
#include "samples/toolbox/inverses-eigenvalues-and-singular-values-2.inc"
}

TEST(manual_products, multiplies) {
  const shoal::cpu gpu;
  auto a = noise(), b = noise(), c = noise();
#include "samples/products/over-a-batch.inc"
}

TEST(manual_products, replaces_a_strided_gemm) {
  constexpr int m = 2, n = 3, k = 4, lda = 5, ldb = 6, ldc = 7;
  constexpr int strideA = 30, strideB = 40, strideC = 50;
  constexpr double alpha = 2, beta = 3;
  const shoal::cpu gpu;
  const auto left = noise(), right = noise(), before = noise();
  auto after = before;
  const double *A = left.data(), *B = right.data();
  double* C = after.data();
#include "samples/from-cublas/products.inc"
  for (int p = 0; p < count; ++p) {
    for (int e = 0; e < m * n; ++e) {
      const int i = e % m, j = e / m, at = p * strideC + i + j * ldc;
      double sum = 0;
      for (int l = 0; l < k; ++l)
        sum += A[p * strideA + l + i * lda] * B[p * strideB + l + j * ldb];
      EXPECT_NEAR(after[at], alpha * sum + beta * before[at], 1e-14);
    }
  }
}

}  // namespace
