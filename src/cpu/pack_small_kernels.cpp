// The kernels on SIMD packs with sizes fixed at compile time, once for each instruction set.
#include "cpu/pack_driver.hpp"
#include "shoal/kernels/spectral.hpp"
#include "shoal/kernels/square.hpp"

namespace shoal::detail::host::SHOAL_ISA {
namespace {

/// For orders from 2 to N, with one right-hand side.
template <class Kernel, class R, index_t N>
kernel system_entry(const arguments& args) {
  if constexpr (N < 2) {
    return {};
  } else {
    if (args.n != N || args.k != 1) return system_entry<Kernel, R, N - 1>(args);
    return entry<Kernel, shape<R, fixed<N>, fixed<N>, fixed<1>>>;
  }
}

template <class R>
kernel find(const job& work) {
  using three = fixed<3>;
  const bool of_three = work.args.m == 3 && work.args.n == 3;
  switch (work.what) {
    case routine::solve_spd:
      return system_entry<solve_spd_kernel, R, 8>(work.args);
    case routine::solve:
      if (of_three && work.args.k == 3) return entry<solve_kernel, shape<R, three, three, three>>;
      return system_entry<solve_kernel, R, 4>(work.args);
    case routine::eigh:
      return of_three ? entry<eigh_kernel, shape<R, three, three>> : kernel{};
    case routine::svd:
      return of_three ? entry<svd_kernel, shape<R, three, three>> : kernel{};
    default:
      return {};
  }
}

}  // namespace

kernel find_small_kernel(const job& work) {
  return work.type == scalar_type::f32 ? find<float>(work) : find<double>(work);
}

}  // namespace shoal::detail::host::SHOAL_ISA
