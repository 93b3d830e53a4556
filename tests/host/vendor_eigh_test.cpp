// The GPU's guard on cuSOLVER's eigenvectors, run on the CPU with a vendor that errs.
#include "cpu/engine.hpp"
#include "reference/lapack.hpp"
#include "staged/routines.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using namespace detail::staged;
using detail::matrices;

/// Passes everything on, but exchanges two eigenvectors of problem 1 and gives up on problem 2.
struct erring_engine final : engine {
  explicit erring_engine(engine& sound) : on(sound) {}

  void decompose_hermitian(batch_of each, const matrices& a, const matrices& values,
                           int* failed) override {
    on.decompose_hermitian(each, a, values, failed);
    if (!errs) return;
    for (index_t i = 0; i < a.rows; ++i) std::swap(a.of<double>(1)(i, 7), a.of<double>(1)(i, 8));
    values.of<double>(2)(0, 0) = NAN;
    failed[2] = 1;
  }

  std::shared_ptr<void> allocate(index_t bytes) override { return on.allocate(bytes); }
  void clear(void* data, index_t bytes) override { on.clear(data, bytes); }
  void launch(const any_step& work, index_t problems) override { on.launch(work, problems); }
  void multiply(batch_of each, const product& p) override { on.multiply(each, p); }
  void solve(batch_of each, const triangular_system& s) override { on.solve(each, s); }
  bool finds_any(batch_of each, const int* flags) override { return on.finds_any(each, flags); }
  bool has_blas() const override { return true; }

  index_t pivot_bytes() const override { return on.pivot_bytes(); }
  void run_directly(const detail::job& /*work*/) override { FAIL(); }
  void multiply_hermitian(batch_of /*each*/, const hermitian_product& /*p*/) override { FAIL(); }
  void factor_cholesky(batch_of /*each*/, const matrices& /*a*/, int* /*failed*/) override {
    FAIL();
  }
  void factor_lu(batch_of /*each*/, const matrices& /*a*/, const matrices& /*pivots*/,
                 int* /*failed*/) override {
    FAIL();
  }
  void factor_qr(batch_of /*each*/, const matrices& /*a*/, const matrices& /*tau*/) override {
    FAIL();
  }

  engine& on;
  bool errs = false;
};

TEST(vendor_eigenpairs, that_are_wrong_are_found_again_and_the_others_kept) {
  constexpr scalar_type type = scalar_type::f64;
  constexpr index_t n = detail::most_reduced_order + 1;
  const matrix half = reference::generator(type, 4).normal(n, n);
  const matrix a = half - half.adjoint() * -1;
  reference::host_batch given(type, layout::row_major, std::vector(3, a));
  reference::host_batch v(type, layout::row_major, 3, n, n);
  reference::host_batch values(type, layout::row_major, 3, n, 1);
  std::vector<status> statuses(3);
  detail::job work = make_job(
      routine::eigh,
      {.a = given.view(), .x = v.view(), .statuses = statuses.data(), .values = values.view()});
  work.way = detail::route::vendor;

  matrix vendors;
  detail::host::run_steps([&](engine& cpu) {
    erring_engine vendor(cpu);
    run(vendor, work, 0, 3);
    vendors = v.get(0);
    vendor.errs = true;
    run(vendor, work, 0, 3);
  });
  EXPECT_EQ(statuses, std::vector(3, status::ok));
  EXPECT_EQ(v.get(0), vendors);
  for (const index_t p : {1, 2}) {
    matrix scaled = v.get(p);
    const matrix w = values.get(p);
    for (index_t e = 0; e < n * n; ++e) scaled(e % n, e / n) *= w(e / n);
    EXPECT_LT(reference::factor_ratio(a, scaled, v.get(p).adjoint(), type), reference::ratio_limit);
    EXPECT_LT(reference::orthogonality_ratio(v.get(p), type), reference::ratio_limit);
  }
}

}  // namespace
}  // namespace shoal::testing
