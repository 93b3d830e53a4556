#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "cpu/backend.hpp"
#include "cpu/threads.hpp"
#include "eigen_peer.hpp"
#include "reference/lapacke.hpp"
#include "reference/scoped_setting.hpp"
#include "suites.hpp"
#include "workload.hpp"

namespace shoal::bench {
namespace {

using bytes = std::vector<std::byte>;

bytes repeated(const bytes& pool, std::size_t size) {
  bytes all(size);
  for (std::size_t at = 0; at < size; at += pool.size()) {
    std::memcpy(&all[at], pool.data(), std::min(pool.size(), size - at));
  }
  return all;
}

double* doubles(bytes& memory) { return reinterpret_cast<double*>(memory.data()); }

template <class Run>
double nanoseconds_each(index_t count, Run run) {
  std::vector<double> times;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    times.push_back(took.count() / static_cast<double>(count));
  }
  return median(times);
}

/// posv, gesv or gels on a copy of each problem, so that the inputs survive as they do with Shoal.
void lapack_solve(const row& r, const double* a, const double* b, double* x) {
  const auto m = static_cast<lapack_int>(r.m);
  const auto n = static_cast<lapack_int>(r.n);
  const auto k = static_cast<lapack_int>(r.k);
  std::vector<double> matrix(r.m * r.n);
  std::vector<double> sides(r.m * r.k);
  std::vector<lapack_int> pivots(r.n);
  std::vector<double> work(64 * (r.n + r.k));
  for (index_t p = 0; p < r.count; ++p) {
    std::copy_n(a + p * r.m * r.n, matrix.size(), matrix.begin());
    std::copy_n(b + p * r.m * r.k, sides.size(), sides.begin());
    if (r.what == routine::solve_spd) {
      LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, k, matrix.data(), n, sides.data(), n);
    } else if (r.what == routine::solve) {
      LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, k, matrix.data(), n, pivots.data(), sides.data(), n);
    } else {
      LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', m, n, k, matrix.data(), m, sides.data(), m,
                         work.data(), static_cast<lapack_int>(work.size()));
    }
    for (index_t j = 0; j < r.k; ++j) std::copy_n(&sides[j * r.m], r.n, x + (p * r.k + j) * r.n);
  }
}

bool eigen_runs_here() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

std::vector<figure> measure(const row& r, int threads) {
  const workload work(r);
  bytes a = repeated(work.pool_a(r.order), work.bytes(r.m, r.n));
  bytes b = repeated(work.pool_b(r.order), work.bytes(r.m, r.k));
  bytes x(work.bytes(r.n, r.k));
  bytes rss(work.bytes(1, r.k));
  std::vector<int> ranks(r.count);
  std::vector<status> statuses(r.count);
  const auto timed = [&](const std::string& who, layout order, auto run) {
    std::fill(x.begin(), x.end(), std::byte{0xff});
    const double time = nanoseconds_each(r.count, run);
    work.check(who, x, r.n, order);
    return time;
  };
  const auto shoal_with = [&](int count) {
    const reference::scoped_setting setting("SHOAL_NUM_THREADS", std::to_string(count));
    return timed("Shoal", r.order, [&] {
      work.solve(cpu{}, {a.data(), b.data(), x.data(), rss.data(), ranks.data(), statuses.data()});
    });
  };
  const double one = shoal_with(1);
  const double all = shoal_with(threads);

  // The peers get their own order, column-major, whichever Shoal was given.
  a = repeated(work.pool_a(layout::col_major), a.size());
  b = repeated(work.pool_b(layout::col_major), b.size());
  const auto peer = [&](const std::string& who, auto solve) {
    return timed(who, layout::col_major, [&] { solve(r, doubles(a), doubles(b), doubles(x)); });
  };
  const double eigen = eigen_runs_here() && eigen_takes(r) ? peer("Eigen", eigen_solve) : NAN;
  const double lapack = r.type == scalar_type::f64 ? peer("LAPACK", lapack_solve) : NAN;
  return {{"shoal_ns", one},
          {"eigen_ns", eigen},
          {"lapack_ns", lapack},
          {"speed_up", std::fmin(eigen, lapack) / one},
          {"target", r.target > 0 ? r.target : NAN},
          {"threads_gain", one / all}};
}

}  // namespace

void run_cpu(const std::vector<row>& rows, report& out) {
  const int threads = detail::host::max_threads();
  out.begin("cpu", std::string(detail::host::instruction_set()) +
                       " packs; one thread, and the gain from " + std::to_string(threads));
  for (const row& r : rows) out.add(r.name(), measure(r, threads));
}

}  // namespace shoal::bench
