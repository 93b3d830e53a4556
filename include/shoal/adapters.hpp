// Views and groups from other libraries' types. Not part of shoal.hpp. It includes none of those
// libraries, and knows each type by its members.
#pragma once

#include "shoal/core/group.hpp"
#include "shoal/core/view.hpp"

namespace shoal {
namespace detail {

/// Both Eigen and mdspan mark a run-time size with -1.
template <index_t Known>
SHOAL_FN constexpr auto adapted_extent(index_t value) {
  return make_extent<choose_t<(Known < 0), index_t, fixed<Known>>>(value);
}

template <class M>
concept eigen_like = requires(M& m) {
  m.data();
  m.rowStride();
  M::RowsAtCompileTime;
};

template <class M>
concept mdspan_like = M::rank()
>= 1 && M::rank() <= 2 && M::is_always_strided() && requires(M m) { m.data_handle(); };

template <class T>
struct referent : plain<T> {};
template <class T>
struct referent<T&> : plain<T> {};

}  // namespace detail

/// An Eigen matrix, map or block, keeping the sizes that it knows at compile time.
template <class Matrix, detail::eigen_like Type = typename detail::referent<Matrix>::type>
SHOAL_FN auto view_of(Matrix&& m) {
  using detail::adapted_extent;
  return view(m.data(), adapted_extent<Type::RowsAtCompileTime>(m.rows()),
              adapted_extent<Type::ColsAtCompileTime>(m.cols()),
              strides(m.rowStride(), m.colStride()));
}

/// A std::mdspan or cuda::std::mdspan of rank 1 or 2, likewise.
template <detail::mdspan_like Span>
SHOAL_FN auto view_of(const Span& m) {
  using detail::adapted_extent;
  const auto rows = adapted_extent<index_t(Span::static_extent(0))>(m.extent(0));
  if constexpr (Span::rank() == 1) {
    return view(m.data_handle(), rows, fixed<1>{}, strides(m.stride(0), 0));
  } else {
    return view(m.data_handle(), rows, adapted_extent<index_t(Span::static_extent(1))>(m.extent(1)),
                strides(m.stride(0), m.stride(1)));
  }
}

/// A cooperative_groups::thread_block_tile of up to 32 threads, which may diverge from its
/// siblings.
template <template <unsigned, class> class Tile, unsigned Size, class Parent>
SHOAL_FN lanes<Size, convergence::per_group> group_of(const Tile<Size, Parent>& /*tile*/) {
  return {};
}

}  // namespace shoal
