#include "dx_source.hpp"

#include <sstream>

namespace shoal::bench {
namespace {

constexpr const char* shared_part = R"(
// The most entries, within 16 bytes, that divide a line.
constexpr int width_for(int length) {
  int width = 16 / sizeof(T);
  while (length % width != 0) width /= 2;
  return width;
}

template <int Width>
struct alignas(Width * sizeof(T)) pack {
  T entries[Width];
};

// Each of Workers threads copies its share of Lines lines to where they are Pitch apart. With
// Triangle, what lies wholly above a diagonal is not read.
template <int Lines, int Length, int Pitch, bool Triangle, int Workers>
__forceinline__ void load(const T* __restrict__ from, T* to, int worker) {
  constexpr int width = width_for(Length);
  constexpr int packs = Lines * Length / width;
  constexpr int steps = (packs + Workers - 1) / Workers;
  constexpr int unrolled = Workers == 1 ? steps : 8;
#pragma unroll unrolled
  for (int step = 0; step < steps; ++step) {
    const unsigned at = step * Workers + worker;
    if (packs % Workers != 0 && at >= packs) break;
    const unsigned line = at / (Length / width), offset = at % (Length / width) * width;
    const bool above = row_major ? offset > line % N : offset + width <= line % N;
    pack<width> p{};
    if (!(Triangle && above)) p = reinterpret_cast<const pack<width>*>(from)[at];
    if constexpr (Workers > 1 && Pitch % width == 0) {
      *reinterpret_cast<pack<width>*>(to + line * Pitch + offset) = p;
    } else {
#pragma unroll
      for (int i = 0; i < width; ++i) to[line * Pitch + offset + i] = p.entries[i];
    }
  }
}

constexpr int lines = row_major ? M : N, length = row_major ? N : M;

constexpr int status_of(int info) { return info == 0 ? 0 : breakdown; }

// The last block overlaps the one before it, so that every block is full.
__forceinline__ long long first_problem(long long count) {
  const long long first = static_cast<long long>(blockIdx.x) * problems;
  return first < count - problems ? first : count - problems;
}
)";

constexpr const char* thread_kernel = R"(
extern "C" __global__ void __launch_bounds__(threads)
batch(const T* a, const T* b, T* x, int* statuses, long long count) {
  const long long p = first_problem(count) + threadIdx.x;
  T matrix[M * N], side[M];
  Extra extra[N];
  int info = 0;
  load<lines, length, length, definite, 1>(a + p * M * N, matrix, 0);
  load<1, M, M, false, 1>(b + p * M, side, 0);
  solve(matrix, side, extra, &info);
  constexpr int width = width_for(N);
#pragma unroll
  for (int at = 0; at < N / width; ++at) {
    pack<width> part;
#pragma unroll
    for (int i = 0; i < width; ++i) part.entries[i] = side[at * width + i];
    reinterpret_cast<pack<width>*>(x + p * N)[at] = part;
  }
  statuses[p] = status_of(info);
}
)";

constexpr const char* chain_kernel = R"(
extern "C" __global__ void chain(const T* a, const T* b, T* x, int* status, int solves, T zero) {
  T h[N * N], g[N], dx[N] = {};
  for (int i = 0; i < N * N; ++i) h[i] = a[i];
  for (int i = 0; i < N; ++i) g[i] = b[i];
  int info = 1;
  for (int step = 0; step < solves; ++step) {
    T factor[N * N];
    for (int i = 0; i < N * N; ++i) factor[i] = h[i] += zero * dx[0];
    for (int i = 0; i < N; ++i) dx[i] = g[i];
    info = 0;
    solve(factor, dx, nullptr, &info);
  }
  for (int i = 0; i < N; ++i) x[i] = dx[i];
  *status = status_of(info);
}
)";

constexpr const char* block_kernel = R"(
struct storage {
  alignas(16) T matrices[problems * lines * pitch];
  alignas(16) T sides[problems * M];
  alignas(16) Extra extras[problems * N];
  alignas(16) int infos[problems];
};
static_assert(sizeof(storage) == shared_bytes);

extern "C" __global__ void __launch_bounds__(threads)
batch(const T* a, const T* b, T* x, int* statuses, long long count) {
  extern __shared__ storage shared[];
  storage& s = shared[0];
  const long long first = first_problem(count);
  load<problems * lines, length, pitch, definite, threads>(a + first * M * N, s.matrices,
                                                           threadIdx.x);
  load<problems, M, M, false, threads>(b + first * M, s.sides, threadIdx.x);
  for (unsigned p = threadIdx.x; p < problems; p += threads) s.infos[p] = 0;
  __syncthreads();
  solve(s.matrices, s.sides, s.extras, s.infos);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < problems * N; i += threads) {
    x[first * N + i] = s.sides[i / N * M + i % N];
  }
  for (unsigned p = threadIdx.x; p < problems; p += threads) {
    statuses[first + p] = status_of(s.infos[p]);
  }
}
)";

/// Declares the routine, and gives posv, gesv and gels one signature. `extra` takes the pivots or
/// the reflectors' scales.
std::string solve_function(routine what) {
  const auto text = [](const std::string& parameters, const std::string& arguments) {
    return std::string("extern \"C\" __device__ void ") + dx_symbol + parameters +
           ";\n__forceinline__ void solve(T* a, T* b, Extra* extra, int* info) { " + dx_symbol +
           arguments + "; }\n";
  };
  if (what == routine::solve_spd) return text("(T*, T*, int*)", "(a, b, info)");
  if (what == routine::solve) return text("(T*, int*, T*, int*)", "(a, extra, b, info)");
  return text("(T*, T*, T*)", "(a, extra, b)");
}

}  // namespace

std::string dx_plan::name() const {
  if (by_thread) return "thread";
  return std::to_string(threads) + "/" + std::to_string(problems_per_block) +
         (padding > 0 ? "+" + std::to_string(padding) : "");
}

index_t dx_plan::leading_dimension(const row& r) const {
  return (r.order == layout::row_major ? r.n : r.m) + padding;
}

index_t dx_plan::shared_bytes(const row& r) const {
  if (by_thread) return 0;
  const auto array = [&](index_t each) { return detail::round_up(problems_per_block * each, 16); };
  const index_t entry = detail::bytes_of(r.type);
  const index_t integer = sizeof(int);
  const index_t lines = r.order == layout::row_major ? r.m : r.n;
  return array(lines * leading_dimension(r) * entry) + array(r.m * entry) +
         array(r.n * (r.what == routine::lstsq ? entry : integer)) + array(integer);
}

std::string dx_source(const row& r, const dx_plan& plan) {
  const bool definite = r.what == routine::solve_spd;
  const status breakdown = definite ? status::not_positive_definite : status::singular;
  std::ostringstream text;
  text << std::boolalpha << "using T = " << (r.type == scalar_type::f32 ? "float" : "double")
       << ";\nusing Extra = " << (r.what == routine::lstsq ? "T" : "int")
       << ";\nconstexpr int M = " << r.m << ", N = " << r.n << ", threads = " << plan.threads
       << ", problems = " << plan.problems_per_block
       << ", breakdown = " << static_cast<int>(breakdown)
       << ";\n[[maybe_unused]] constexpr int pitch = " << plan.leading_dimension(r)
       << ", shared_bytes = " << plan.shared_bytes(r)
       << ";\nconstexpr bool row_major = " << (r.order == layout::row_major)
       << ", definite = " << definite << ";\n"
       << solve_function(r.what) << shared_part << (plan.by_thread ? thread_kernel : block_kernel)
       << (plan.by_thread && definite ? chain_kernel : "");
  return text.str();
}

}  // namespace shoal::bench
