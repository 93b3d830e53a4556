// Solves inside a kernel: one system in a thread, and a batch with four lanes to each system.
// Build with: nvcc -std=c++20 -Iinclude examples/in_kernel.cu
#include <cmath>
#include <cstdio>
#include <shoal/check.hpp>
#include <shoal/shoal.hpp>

__global__ void step(const double* H, const double* g, double* dx, shoal::status* outcome) {
  *outcome = shoal::solve_spd(shoal::thread{}, shoal::view<6, 6>(H), shoal::view<6>(g),
                              shoal::view<6>(dx));
}

__global__ void steps(const double* H, const double* g, double* dx, shoal::status* outcomes,
                      int count) {
  const auto [group, i] = shoal::assign<shoal::lanes<4>>(count);
  const auto outcome = shoal::solve_spd(group, shoal::view<6, 6>(H + 36 * i),
                                        shoal::view<6>(g + 6 * i), shoal::view<6>(dx + 6 * i));
  if (group.stores() && group.rank() == 0) outcomes[i] = outcome;
}

constexpr int count = 100;

struct systems {
  double H[count][6][6], g[count][6], dx[count][6];
  shoal::status outcomes[count];
};

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("this machine has no GPU");
    return 0;
  }
  systems* s = nullptr;
  shoal::check(cudaMallocHost(&s, sizeof(systems)), "cudaMallocHost");
  for (int p = 0; p < count; ++p) {
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j < 6; ++j) s->H[p][i][j] = i == j ? 2 + p : 1;
      s->g[p][i] = 7 + p;  // The row's sum, so every unknown is 1.
    }
  }

  step<<<1, 1>>>(s->H[0][0], s->g[0], s->dx[0], s->outcomes);
  steps<<<(4 * (count - 1) + 127) / 128, 128>>>(s->H[1][0], s->g[1], s->dx[1], s->outcomes + 1,
                                                count - 1);
  shoal::check(cudaDeviceSynchronize(), "the kernels");

  int right = 0;
  for (int p = 0; p < count; ++p) {
    right += s->outcomes[p] == shoal::status::ok && std::abs(s->dx[p][0] - 1) < 1e-14;
  }
  std::printf("%d of %d systems solved\n", right, count);
  shoal::check(cudaFreeHost(s), "cudaFreeHost");
  return right == count ? 0 : 1;
}
