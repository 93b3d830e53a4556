#include "eigen_peer.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>

namespace shoal::bench {
namespace {

using solver = void (*)(index_t, const double*, const double*, double*);

template <int M, int N>
void solve_all(index_t count, const double* a, const double* b, double* x) {
  using Matrix = Eigen::Matrix<double, M, N>;
  for (index_t p = 0; p < count; ++p) {
    const Eigen::Map<const Matrix> matrix(a + p * M * N);
    const Eigen::Map<const Eigen::Matrix<double, M, 1>> side(b + p * M);
    Eigen::Map<Eigen::Matrix<double, N, 1>> solution(x + p * N);
    if constexpr (M == N) {
      solution = Eigen::LLT<Matrix>(matrix).solve(side);
    } else {
      solution = Eigen::HouseholderQR<Matrix>(matrix).solve(side);
    }
  }
}

solver find(const row& r) {
  if (r.type != scalar_type::f64 || r.k != 1 || r.what == routine::solve) return nullptr;
  if (r.what == routine::lstsq) {
    if (r.m == 32 && r.n == 4) return solve_all<32, 4>;
    return r.m == 64 && r.n == 8 ? solve_all<64, 8> : nullptr;
  }
  if (r.n == 6) return solve_all<6, 6>;
  if (r.n == 16) return solve_all<16, 16>;
  return r.n == 32 ? solve_all<32, 32> : nullptr;
}

}  // namespace

bool eigen_takes(const row& r) { return find(r) != nullptr; }

void eigen_solve(const row& r, const double* a, const double* b, double* x) {
  find(r)(r.count, a, b, x);
}

}  // namespace shoal::bench
