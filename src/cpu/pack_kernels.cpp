// The kernels on SIMD packs with sizes known at run time, compiled once for each instruction set.
#include "cpu/pack_driver.hpp"
#include "shoal/kernels/orthogonal.hpp"
#include "shoal/kernels/square.hpp"

namespace shoal::detail::host::SHOAL_ISA {
namespace {

/// For float problems on packs of doubles, where x can overflow as it is stored.
struct try_long_lstsq_kernel {
  template <class Mesh, class Item, class Space>
  static auto run(const Mesh& mesh, const Item& it, Space space) {
    auto outcome = try_lstsq_kernel::run(mesh, it, space);
    auto stored = make_tile<pack<double>>(mesh, it.n(), it.k(), space);
    load(mesh, it.x(it.n(), it.k()), stored);
    finite_probe<pack<double>> probe;
    for_each_slot(stored, [&](int r, int c) { probe.add(stored(r, c)); });
    outcome.broke_down |= probe.tripped();
    return outcome;
  }
};

template <class R>
kernel find(const job& work) {
  using rows = choose_t<same<R, float>, at_most<float_segment_rows>, index_t>;
  switch (work.what) {
    case routine::cholesky:
      return entry<cholesky_kernel, shape<R>>;
    case routine::solve_spd:
      return entry<solve_spd_kernel, shape<R>>;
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
  if (const kernel small = find_small_kernel(work); small.run != nullptr) return small;
  if (work.is_long()) return entry<try_long_lstsq_kernel, shape<float>, double>;
  return work.type == scalar_type::f32 ? find<float>(work) : find<double>(work);
}

}  // namespace shoal::detail::host::SHOAL_ISA
