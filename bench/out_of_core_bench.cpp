// Matrices in host memory under a budget of GPU memory, by the wall clock, beside cublasXt and the
// vendor's routine with everything on the GPU. Each row is the better of two runs.
#include <algorithm>
#include <cmath>

#include "large_peers.hpp"
#include "large_problems.hpp"
#include "shoal/host.hpp"
#include "suites.hpp"

namespace shoal::bench {
namespace {

namespace ooc = out_of_core;

constexpr index_t gibibyte = index_t{1} << 30;

/// Seconds, with NaN for what was not run.
struct timings {
  double shoal = INFINITY, resident = NAN, cublas_xt = NAN;
  double residual = NAN;
};

void require_ok(status found) {
  if (found != status::ok) throw error("an out-of-core call gave " + std::string(name(found)));
}

class out_of_core_bench {
 public:
  out_of_core_bench(executor where, index_t most_entries, const std::regex& filter, report& out)
      : where_(where), most_entries_(most_entries), filter_(filter), out_(out) {}

  bool matched() const { return matched_; }

  void product(index_t n, index_t budget, bool pinned, double target) {
    const std::string name = row_name("gemm", n, pinned);
    if (!wants(name)) return;
    const large_matrix a(n, 1);
    const large_matrix b(n, 2);
    const auto memory = allocate(3 * n * n, pinned);
    double* const left = memory.get();
    double* const right = left + n * n;
    double* const result = right + n * n;
    a.fill(left);
    b.fill(right);
    timings t;
    const auto checked = [&](auto timed) {
      std::fill_n(result, n * n, NAN);
      const double time = timed(n, left, right, result);
      t.residual = checked_product(a, b, result);
      return time;
    };
#if defined(SHOAL_HAS_CUDA)
    t.resident = checked(resident_product_seconds);
    for (const int block : {4096, 6144}) {
      t.cublas_xt = std::fmin(t.cublas_xt, checked([&](auto... operands) {
                                return cublas_xt_seconds(operands..., block);
                              }));
    }
#endif
    const auto tiled = [&](auto... /*operands*/) {
      return seconds([&] {
        ooc::matmul({where_, budget}, a.view(left), b.view(right), a.view(result));
      });
    };
    t.shoal = std::min(checked(tiled), checked(tiled));
    add(name, 2.0 * n * n * n, t, target);
  }

  enum class form { cholesky, lu, linpack };

  /// LINPACK's time has the solve in it, and its count of operations is HPL's.
  void factorisation(form what, index_t n, index_t budget, double target, bool by_rows = false) {
    const bool definite = what == form::cholesky;
    const bool whole = what == form::linpack;
    const std::string name = row_name(definite ? "cholesky"
                                      : whole  ? "linpack"
                                               : "lu",
                                      n, where_.on_gpu()) +
                             (by_rows ? " row" : " col");
    if (!wants(name)) return;
    const large_matrix a(n, 1,
                         definite ? large_matrix::kind::definite : large_matrix::kind::general);
    const std::vector<double> b = large_matrix(n, 2).column(0);
    const auto memory = allocate(n * n, where_.on_gpu());
    const auto m = by_rows ? a.view(memory.get()).transposed() : a.view(memory.get());
    const ooc::options how{where_, budget};
    std::vector<int> pivots(n);
    std::vector<double> x = b;
    timings t;
#if defined(SHOAL_HAS_CUDA)
    if (!whole) {
      a.fill(m.data);
      t.resident = resident_factor_seconds(definite, m.data, x);
      checked_residual(a, b, x);
    }
#endif
    for (int run = 0; run < 2; ++run) {
      a.fill(m.data, by_rows);
      const double factoring = seconds([&] {
        require_ok(definite ? ooc::cholesky(how, m, m) : ooc::lu_factor(how, m, m, pivots));
      });
      const double solving = seconds([&] {
        require_ok(definite ? ooc::cholesky_solve(how, m, batch(b, 1, n), batch(x, 1, n))
                            : ooc::lu_solve(how, m, pivots, batch(b, 1, n), batch(x, 1, n)));
      });
      t.shoal = std::min(t.shoal, whole ? factoring + solving : factoring);
      t.residual = checked_residual(a, b, x);
    }
    add(name, (definite ? 1.0 : 2.0) / 3 * n * n * n + (whole ? 1.5 * n * n : 0), t, target);
  }

 private:
  static std::string row_name(const std::string& what, index_t n, bool pinned) {
    return what + " f64 " + std::to_string(n) + (pinned ? " pinned" : " pageable");
  }

  bool wants(const std::string& name) {
    const bool found = std::regex_search(name, filter_);
    matched_ = matched_ || found;
    return found;
  }

  /// Pinning takes longer than a row's runs, so the rows share one block.
  std::shared_ptr<double> allocate(index_t entries, [[maybe_unused]] bool pinned) {
#if defined(SHOAL_HAS_CUDA)
    if (pinned && pinned_ == nullptr) pinned_ = allocate_pinned(most_entries_);
    if (pinned) return pinned_;
#endif
    return {new double[entries], std::default_delete<double[]>()};
  }

  void add(const std::string& name, double operations, const timings& t, double target) {
    out_.add(name, {{"seconds", t.shoal},
                    {"TFLOP/s", operations / t.shoal / 1e12},
                    {"resident", operations / t.resident / 1e12},
                    {"cublasXt", operations / t.cublas_xt / 1e12},
                    {"of_resident", t.resident / t.shoal},
                    {"target", target},
                    {"residual", t.residual}});
  }

  executor where_;
  index_t most_entries_;
  std::shared_ptr<double> pinned_;
  const std::regex& filter_;
  report& out_;
  bool matched_ = false;
};

}  // namespace

void run_out_of_core(executor where, const std::regex& filter, report& out) {
  using form = out_of_core_bench::form;
  constexpr index_t n = 49152;
  out_of_core_bench bench(where, n * n, filter, out);
  if (where.on_gpu()) {
    out.begin("out-of-core", name(where.device()) + "; 2 GiB for gemm, 4 GiB for the rest");
    bench.product(n / 2, 2 * gibibyte, true, 0.75);
    bench.product(n / 2, 2 * gibibyte, false, 0.4);
    for (const bool by_rows : {false, true}) {
      bench.factorisation(form::cholesky, n, 4 * gibibyte, 0.6, by_rows);
      bench.factorisation(form::lu, n, 4 * gibibyte, 0.5, by_rows);
    }
    bench.factorisation(form::linpack, n, 4 * gibibyte, NAN);
  } else {
    out.begin("out-of-core-cpu", "8 MiB for tiles");
    bench.factorisation(form::linpack, 2048, gibibyte / 128, NAN, true);
  }
  if (!bench.matched()) throw error("--filter matches no row");
}

}  // namespace shoal::bench
