// The manual's device code, compiled by nvcc with nothing but the in-kernel header. A fragment's
// variables are the parameters of a kernel around it.
#include <shoal/shoal.hpp>

template <int Rows, int Cols>
using matrix = decltype(shoal::view<Rows, Cols>(static_cast<double*>(nullptr)));

namespace readme {
#include "samples/README/shoal-2.inc"
}

namespace tutorial {
#include "samples/tutorial/1-one-solve.inc"
#include "samples/tutorial/2-when-it-fails.inc"
#include "samples/tutorial/3-many-solves.inc"
#include "samples/tutorial/5-a-fused-kernel.inc"

#include "samples/tutorial/5-a-fused-kernel-2.inc"
#include "samples/tutorial/6-fused-in-several-lanes.inc"

__global__ void retry(double* H, const double* g, double* dx, shoal::status* outcome) {
  *outcome = solve_damped(H, g, dx);
}

void launch(cudaStream_t stream, const double* H, const double* g, double* dx,
            shoal::status* outcomes, int count) {
#include "samples/tutorial/3-many-solves-2.inc"
}
}  // namespace tutorial

namespace in_kernel {
__global__ void estimate(shoal::warp g, matrix<4, 4> a, matrix<4, 1> b, matrix<4, 1> x,
                         double* kappa){
#include "samples/in-kernel/routines.inc"
}

__global__ void fit(const double* a, const double* b, double* x, int m, int n) {
#include "samples/in-kernel/registers-or-a-workspace.inc"
}
}  // namespace in_kernel

namespace gauss_newton {
#include "samples/gauss-newton/gauss-newton-in-one-launch.inc"
}

namespace omp {
#include "samples/omp/inside-a-kernel.inc"

__device__ matrix<8, 1> choose_column(matrix<8, 1> residual) { return residual; }

__global__ void grow(shoal::warp group, matrix<8, 1> y, matrix<8, 1> r, matrix<4, 1> x,
                     void* memory, int m, int capacity, double enough) {
#include "samples/omp/a-fit-that-gains-a-column-at-a-time.inc"
}
}  // namespace omp

__global__ void passes(shoal::warp g, matrix<5, 3> m, matrix<5, 1> v, matrix<3, 5> t,
                       matrix<5, 1> d){
#include "samples/passes/inside-a-kernel.inc"
}

__global__
    void products(shoal::warp g, const double* jacobian, const double* r, double* H, double* b){
#include "samples/products/inside-a-kernel.inc"
    }

__device__ double simulate(double t) {
  return 1 + t * t;
}

__global__ void regression(int steps, double dt, double* coef, double* errors){
#include "samples/regression-cpp/inside-a-kernel.inc"
}

__global__ void toolbox(const float* covariance) {
#include "samples/toolbox/inverses-eigenvalues-and-singular-values.inc"
}
