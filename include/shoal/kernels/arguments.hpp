// What a batch kernel is given: run-time values in `arguments`, and what is known about them at
// compile time in a `shape`.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/view.hpp"

namespace shoal::detail {

/// A batch of matrices. Strides count elements.
struct operand {
  void* data;
  index_t batch_stride, row_stride, col_stride;
};

/// The unit of work is an item: one problem with up to `chunk_width` of its right-hand sides.
/// What most kernels read comes first, in few lines of the GPU's constant cache.
struct arguments {
  operand a, b;  ///< Inputs: m x n and m x k.
  operand x, y;  ///< Results: the solution, l, lu, q or u; and r, vh, rss as a row, or one real.
  index_t m, n, k;
  index_t problems;
  index_t chunks, chunk_width;
  status* statuses;  ///< One for each item.
  int* ranks;        ///< One for each problem.
  double rcond;
  operand indices;          ///< Pivots or a permutation, as a column.
  operand values;           ///< Eigenvalues or singular values, as a column.
  void* workspace;          ///< Global memory for all groups, or null to use shared memory.
  index_t workspace_bytes;  ///< For each group.
  bool estimates;           ///< Whether y takes one real: a condition estimate or a logarithm.
  bool only_pending;        ///< Take only the items that an earlier kernel left `pending`.

  SHOAL_FN index_t items() const { return problems * chunks; }
};

template <class RowStride = index_t, class ColStride = index_t, int Alignment = 0>
struct operand_layout {
  template <class T, class Rows, class Cols>
  static SHOAL_FN auto make(const operand& o, index_t problem, index_t first_col, Rows rows,
                            Cols cols) {
    return matrix_view<T, Rows, Cols, RowStride, ColStride, Alignment>(
        static_cast<T*>(o.data) + (problem * o.batch_stride + first_col * o.col_stride), rows, cols,
        make_extent<RowStride>(o.row_stride), make_extent<ColStride>(o.col_stride));
  }
};

/// K is `fixed` only when the right-hand sides are not cut into chunks. Height is the number of
/// rows that least squares takes at a time, for kernels that work in registers.
template <class T, class M = index_t, class N = index_t, class K = index_t, class Height = index_t,
          class A = operand_layout<>, class B = operand_layout<>, class X = operand_layout<>,
          class Y = operand_layout<>>
struct shape {
  using scalar = T;
  using m = M;
  using n = N;
  using k = K;
  using height = Height;
  using a = A;
  using b = B;
  using x = X;
  using y = Y;
};

struct one_problem {
  template <class View>
  SHOAL_FN View operator()(View v, const operand& /*batch*/) const {
    return v;
  }
};

/// The views of one item. `Lift` may widen each to a pack of consecutive problems.
template <class Shape, class Lift = one_problem>
class item {
  using T = typename Shape::scalar;

 public:
  using shape_type = Shape;

  SHOAL_FN item(const arguments& args, index_t number, Lift lift = {})
      : args_(args), lift_(lift), number_(number), problem_(number) {
    if (!is_fixed<typename Shape::k> && args.chunks > 1) {
      problem_ = number / args.chunks;
      first_side_ = (number - problem_ * args.chunks) * args.chunk_width;
    }
  }

  /// The item that many places on, or the last.
  SHOAL_FN item later(index_t places) const {
    return {args_, lesser(number_ + places, args_.items() - 1), lift_};
  }

  SHOAL_FN auto m() const { return make_extent<typename Shape::m>(args_.m); }
  SHOAL_FN auto n() const { return make_extent<typename Shape::n>(args_.n); }
  SHOAL_FN auto k() const {
    return make_extent<typename Shape::k>(lesser(args_.chunk_width, args_.k - first_side_));
  }
  SHOAL_FN double rcond() const { return args_.rcond; }

  SHOAL_FN auto a() const { return get<typename Shape::a, const T>(args_.a, m(), n(), 0); }
  SHOAL_FN auto b() const {
    return get<typename Shape::b, const T>(args_.b, m(), k(), first_side_);
  }
  template <class Rows, class Cols>
  SHOAL_FN auto x(Rows rows, Cols cols) const {
    return get<typename Shape::x, T>(args_.x, rows, cols, first_side_);
  }
  template <class Rows, class Cols>
  SHOAL_FN auto y(Rows rows, Cols cols) const {
    return get<typename Shape::y, T>(args_.y, rows, cols, 0);
  }
  SHOAL_FN auto rss() const {
    const auto sums =
        Shape::y::template make<real_t<T>>(args_.y, problem_, first_side_, fixed<1>{}, k());
    return lift_(transposed(sums), args_.y);
  }

  SHOAL_FN auto indices() const {
    return operand_layout<>::make<int>(args_.indices, problem_, 0, n(), fixed<1>{});
  }
  SHOAL_FN auto values() const {
    return get<operand_layout<>, real_t<T>>(args_.values, smaller(m(), n()), fixed<1>{}, 0);
  }
  /// Empty unless it was asked for.
  SHOAL_FN auto logarithm() const {
    return operand_layout<>::make<real_t<T>>(args_.y, problem_, 0,
                                             at_most<1>{args_.estimates ? 1 : 0}, fixed<1>{});
  }
  /// Empty in all chunks but the first.
  SHOAL_FN auto condition() const {
    return operand_layout<>::make<real_t<T>>(args_.y, problem_, 0,
                                             at_most<1>{first_side_ == 0 ? 1 : 0}, fixed<1>{});
  }

  SHOAL_FN void record(status outcome, index_t rank) const {
    args_.statuses[number_] = outcome;
    if (args_.ranks != nullptr && first_side_ == 0) args_.ranks[problem_] = static_cast<int>(rank);
  }
  SHOAL_FN void record(const verdict<bool>& outcome) const { record(status_of(outcome), args_.n); }
  template <class Result>
  SHOAL_FN void record(const Result& outcome) const {
    record(outcome.status, outcome.rank);
  }

 private:
  template <class Layout, class Element, class Rows, class Cols>
  SHOAL_FN auto get(const operand& o, Rows rows, Cols cols, index_t first_col) const {
    return lift_(Layout::template make<Element>(o, problem_, first_col, rows, cols), o);
  }

  const arguments& args_;
  Lift lift_;
  index_t number_;
  index_t problem_;
  index_t first_side_ = 0;
};

}  // namespace shoal::detail
