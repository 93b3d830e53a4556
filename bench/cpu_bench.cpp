#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <functional>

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

constexpr int rounds = 9;

bytes repeated(const bytes& pool, std::size_t size) {
  bytes all(size);
  for (std::size_t at = 0; at < size; at += pool.size()) {
    std::memcpy(&all[at], pool.data(), std::min(pool.size(), size - at));
  }
  return all;
}

double* doubles(bytes& memory) { return reinterpret_cast<double*>(memory.data()); }

struct contender {
  std::string name;
  layout order;
  std::function<void()> run;  ///< Empty if it does not take the row.
  std::vector<double> nanoseconds = {};

  double median_time() const { return run ? median(nanoseconds) : NAN; }
};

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
  const auto shoal_with = [&](int count) {
    return contender{
        "Shoal", r.order, [&, count] {
          const reference::scoped_setting setting("SHOAL_NUM_THREADS", std::to_string(count));
          work.solve(cpu{},
                     {a.data(), b.data(), x.data(), rss.data(), ranks.data(), statuses.data()});
        }};
  };
  // The peers get their own order, column-major, whichever Shoal is given.
  bytes peer_a = repeated(work.pool_a(layout::col_major), a.size());
  bytes peer_b = repeated(work.pool_b(layout::col_major), b.size());
  const auto peer = [&](const std::string& name, bool takes_row, auto solve) {
    contender made{name, layout::col_major, nullptr};
    if (takes_row)
      made.run = [&, solve] { solve(r, doubles(peer_a), doubles(peer_b), doubles(x)); };
    return made;
  };
  std::array field{shoal_with(1), peer("Eigen", eigen_runs_here() && eigen_takes(r), eigen_solve),
                   shoal_with(threads), peer("LAPACK", r.type == scalar_type::f64, lapack_solve)};

  // They take turns, so that a machine whose speed drifts treats all alike.
  for (int round = 0; round < rounds; ++round) {
    for (contender& c : field) {
      if (!c.run) continue;
      if (round == 0) std::fill(x.begin(), x.end(), std::byte{0xff});
      const auto start = std::chrono::steady_clock::now();
      c.run();
      const std::chrono::duration<double, std::nano> took =
          std::chrono::steady_clock::now() - start;
      c.nanoseconds.push_back(took.count() / static_cast<double>(r.count));
      if (round == 0) work.check(c.name, x, r.n, c.order);
    }
  }
  const double one = field[0].median_time();
  const double eigen = field[1].median_time();
  const double all = field[2].median_time();
  const double lapack = field[3].median_time();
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
