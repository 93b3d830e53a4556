// The kernels on SIMD packs, compiled once for each instruction set.
//
// Every entry point is flattened. An out-of-line copy of a shared inline function could be picked
// by the linker for callers on a processor that lacks these instructions; a test looks for such
// copies.
#include "cpu/backend.hpp"
#include "cpu/pack.hpp"
#include "shoal/kernels/orthogonal.hpp"
#include "shoal/kernels/square.hpp"

namespace shoal::detail::host::SHOAL_ISA {
namespace {

/// Up to this order, one right-hand side, the sizes are compile-time constants.
constexpr index_t max_fixed_order = 8;

template <class Kernel, class Shape>
[[gnu::flatten]] void run_packs(const arguments& args, index_t first, index_t last,
                                workspace space) {
  using R = typename Shape::scalar;
  constexpr int width = pack<R>::width;
  const mesh<thread, 1> alone(thread{});
  for (index_t number = first; number < last; number += width) {
    const int valid = static_cast<int>(lesser<index_t>(width, last - number));
    const item<Shape, several_problems> problems(args, number, {valid});
    const auto outcome = [&] {
      if constexpr (is_fixed<typename Shape::n>) {
        return Kernel::run(alone, problems, in_registers{});
      } else {
        return Kernel::run(alone, problems, space);
      }
    }();

    R not_finite[width];
    R broke_down[width];
    select(outcome.not_finite, pack<R>(1), pack<R>(0)).lanes.store_unaligned(not_finite);
    select(outcome.broke_down, pack<R>(1), pack<R>(0)).lanes.store_unaligned(broke_down);
    for (int lane = 0; lane < valid; ++lane) {
      const verdict<bool> one{not_finite[lane] != 0, broke_down[lane] != 0, outcome.breakdown};
      item<Shape>(args, number + lane).record(one);
    }
  }
}

template <class Kernel, class Shape>
constexpr kernel entry{run_packs<Kernel, Shape>, pack<typename Shape::scalar>::width};

template <class R, index_t N = max_fixed_order>
kernel spd_entry(const arguments& args) {
  if constexpr (N < 2) {
    return entry<solve_spd_kernel, shape<R>>;
  } else {
    if (args.n != N || args.k != 1) return spd_entry<R, N - 1>(args);
    return entry<solve_spd_kernel, shape<R, fixed<N>, fixed<N>, fixed<1>>>;
  }
}

template <class R>
kernel find(const job& work) {
  using rows = choose_t<same<R, float>, at_most<float_segment_rows>, index_t>;
  switch (work.what) {
    case routine::cholesky:
      return entry<cholesky_kernel, shape<R>>;
    case routine::solve_spd:
      return spd_entry<R>(work.args);
    case routine::solve:
      return entry<solve_kernel, shape<R>>;
    case routine::lstsq:
      return entry<try_lstsq_kernel, shape<R, rows>>;
    default:
      return {};
  }
}

}  // namespace

kernel find_kernel(const job& work) {
  return work.type == scalar_type::f32 ? find<float>(work) : find<double>(work);
}

}  // namespace shoal::detail::host::SHOAL_ISA
