#include "cpu/engine.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/backend.hpp"
#include "cpu/lapack_calls.hpp"
#include "cpu/regression.hpp"
#include "cpu/serial_steps.hpp"
#include "cpu/threads.hpp"
#include "shoal/ops/jacobi_svd.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::host {
namespace {

using staged::any_scalar;
using staged::batch_of;

/// Below this order OpenBLAS factors on one thread, so ours share out the problems.
constexpr index_t least_threaded_order = 100;

/// Calls `multiply(i)` for each problem. OpenBLAS takes small products on one thread, so ours share
/// them out.
template <class Multiply>
void for_each_product(index_t count, double multiply_adds, Multiply multiply) {
  constexpr double most_unthreaded = 1 << 18;
  constexpr double worth_a_thread = 4e6;
  const double wanted = static_cast<double>(count) * multiply_adds / worth_a_thread;
  const int threads = multiply_adds > most_unthreaded || wanted < 2
                          ? 1
                          : std::min(static_cast<int>(std::min(wanted, 32.0)), max_threads());
  for_each_range(count, threads, [&](int /*thread*/, index_t first, index_t last) {
    for (index_t i = first; i < last; ++i) multiply(i);
  });
}

class engine final : public staged::rank_revealing_engine {
 public:
  std::shared_ptr<void> allocate(index_t bytes) override { return allocate_lines(bytes); }

  void clear(void* data, index_t bytes) override { std::memset(data, 0, bytes); }

  void launch(const staged::any_step& work, index_t problems) override {
    const index_t items = problems * work.parts;
    const int threads =
        work.is_heavy ? static_cast<int>(std::clamp<index_t>(items / 8, 1, max_threads())) : 1;
    if (run_serially(work, problems) || run_on_packs(work, items, threads)) return;
    const thread_workspaces memory(threads, work.thread_bytes);
    for_each_range(items, threads, [&](int thread, index_t first, index_t last) {
      work.run_here(work.arguments, first, last, memory.of(thread));
    });
  }

  void run_directly(const job& work) override { host::run_directly(work); }

  bool has_blas() const override { return lapack_failure().empty(); }

  void multiply(batch_of each, const staged::product& p) override {
    any_scalar alpha(each.type, p.alpha);
    any_scalar beta(each.type, p.beta);
    for_each_product(each.count, static_cast<double>(p.m) * p.n * p.k, [&](index_t i) {
      lapack().gemm(each.type, &p.a.operation, &p.b.operation, &p.m, &p.n, &p.k, alpha.data(),
                    p.a.of(each.type, i), &p.a.leading, p.b.of(each.type, i), &p.b.leading,
                    beta.data(), p.c.of(each.type, i), &p.c.leading, one_letter, one_letter);
    });
  }

  void multiply_hermitian(batch_of each, const staged::hermitian_product& p) override {
    any_scalar alpha(each.type, p.alpha);
    any_scalar beta(each.type, p.beta);
    for_each_product(each.count, static_cast<double>(p.n) * p.n * p.k, [&](index_t i) {
      lapack().herk(each.type, p.lower ? "L" : "U", &p.a.operation, &p.n, &p.k, alpha.data(),
                    p.a.of(each.type, i), &p.a.leading, beta.data(), p.c.of(each.type, i),
                    &p.c.leading, one_letter, one_letter);
    });
  }

  void solve(batch_of each, const staged::triangular_system& s) override {
    any_scalar one(each.type, 1);
    for (index_t i = 0; i < each.count; ++i) {
      lapack().trsm(each.type, s.from_right ? "R" : "L", s.lower ? "L" : "U", &s.t.operation,
                    s.unit ? "U" : "N", &s.n, &s.k, one.data(), s.t.of(each.type, i), &s.t.leading,
                    s.b.of(each.type, i), &s.b.leading, one_letter, one_letter, one_letter,
                    one_letter);
    }
  }

  void factor_cholesky(batch_of each, const matrices& all, int* failed) override {
    for (index_t i = 0; i < each.count; ++i) {
      const fortran_matrix a(all, i);
      lapack().potrf(each.type, "L", &a.rows, a.data, &a.leading, failed + i, one_letter);
    }
  }

  void factor_lu(batch_of each, const matrices& all, const matrices& pivots, int* failed) override {
    for (index_t i = 0; i < each.count; ++i) {
      const fortran_matrix a(all, i);
      lapack().getrf(each.type, &a.rows, &a.cols, a.data, &a.leading, pivots.from_problem(i).data,
                     failed + i);
    }
  }

  index_t pivot_bytes() const override { return sizeof(int); }

  void factor_qr(batch_of each, const matrices& all, const matrices& tau) override {
    for (index_t i = 0; i < each.count; ++i) {
      const fortran_matrix a(all, i);
      with_work(each.type, 0, [&](void* work, int* size, int* info) {
        lapack().geqrf(each.type, &a.rows, &a.cols, a.data, &a.leading, tau.from_problem(i).data,
                       work, size, info);
      });
    }
  }

  void decompose_hermitian(batch_of each, const matrices& a, const matrices& values,
                           int* failed) override {
    for (index_t i = 0; i < each.count; ++i) {
      failed[i] = hermitian_eigenvalues(each.type, {a, i}, values.from_problem(i).data);
    }
  }

  bool finds_any(batch_of each, const int* flags) override {
    return std::any_of(flags, flags + each.count, [](int flag) { return flag != 0; });
  }

  void decompose_square(batch_of each, const matrices& a, const staged::singular_factors& f,
                        int* failed) override {
    for (index_t i = 0; i < each.count; ++i) {
      failed[i] = singular_values(each.type, "A", {a, i}, {f.u, i}, f.values.from_problem(i).data,
                                  {f.vh, i});
    }
  }

  void factor_pivoted_qr(batch_of each, const matrices& all, const matrices& tau,
                         const matrices& permutation) override {
    std::vector<double> reals(2 * all.cols);
    for (index_t i = 0; i < each.count; ++i) {
      const fortran_matrix a(all, i);
      with_work(each.type, 0, [&](void* work, int* size, int* info) {
        const auto call = [&](auto... rest) {
          lapack().geqp3(each.type, &a.rows, &a.cols, a.data, &a.leading,
                         permutation.from_problem(i).data, tau.from_problem(i).data, work, size,
                         rest...);
        };
        each.type == real_type(each.type) ? call(info) : call(reals.data(), info);
      });
    }
  }

  void orthogonalise_rows(batch_of each, const matrices& m, const matrices& c,
                          int* sweeps_wanted) override {
    for (index_t i = 0; i < each.count; ++i) {
      if (sweeps_wanted[i] != 0 && !orthogonalise_columns(each.type, m.transposed().from_problem(i),
                                                          c.transposed().from_problem(i))) {
        sweeps_wanted[i] = max_jacobi_sweeps + 1;
      }
    }
  }

 private:
  /// With top = u s v^H, takes the column-major top to u s, and bottom to bottom v.
  bool orthogonalise_columns(scalar_type type, const matrices& top, const matrices& bottom) {
    const int n = static_cast<int>(top.cols);
    const int k = static_cast<int>(bottom.rows);
    const auto adjoint = allocate((n + spare_lines) * n * bytes_of(type));
    const auto singular = allocate(n * bytes_of(real_type(type)));
    const fortran_matrix vh({adjoint.get(), bytes_of(type), n, n, 0, 1, n}, 0);
    const int info = singular_values(type, "O", {top, 0}, vh, singular.get(), vh);

    const auto turned = allocate(index_t{k} * n * bytes_of(type));
    if (k > 0) {
      multiply({type, 1}, {k,
                           n,
                           n,
                           1,
                           0,
                           staged::as_blas(bottom),
                           {adjoint.get(), 'C', n, 0},
                           {turned.get(), 'N', k, 0}});
    }
    with_scalar(type, [&]<class T>(T /*type*/) {
      const auto u = top.of<T>(0);
      const auto below = bottom.of<T>(0);
      for (index_t j = 0; j < n; ++j) {
        for (index_t i = 0; i < n; ++i)
          u(i, j) = u(i, j) * static_cast<real_t<T>*>(singular.get())[j];
        for (index_t i = 0; i < k; ++i) below(i, j) = static_cast<T*>(turned.get())[i + j * k];
      }
    });
    return info == 0;
  }
};

}  // namespace

std::string_view lapack_failure() { return load_attempt<lapack_api>::once().failure; }

void run_steps(const std::function<void(staged::engine&)>& steps) {
  engine cpu;
  steps(cpu);
}

void run_staged(const job& work) {
  engine cpu;
  const index_t count = work.args.problems;
  if (work.way != route::vendor || work.shares_matrix()) return staged::run(cpu, work, 0, count);

  // One problem at a time stays in the cache.
  const bool small = std::max({work.args.m, work.args.n, work.args.k}) < least_threaded_order;
  const int threads =
      small ? static_cast<int>(std::clamp<index_t>(count / 4, 1, std::min(max_threads(), 32))) : 1;
  for_each_range(count, threads, [&](int /*thread*/, index_t first, index_t last) {
    for (index_t p = first; p < last; ++p) {
      if (work.args.only_pending && work.args.statuses[p] != pending) continue;
      staged::run(cpu, work, p, p + 1);
    }
  });
}

}  // namespace shoal::detail::host
