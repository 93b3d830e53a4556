// Steps of the blocked and the pivoted QR. They keep reflections as LAPACK does: H = I - tau v v^H,
// with v below the diagonal and its leading 1 left out.
#pragma once

#include "shoal/core/transfer.hpp"
#include "shoal/ops/householder.hpp"
#include "shoal/steps/staging.hpp"

namespace shoal::detail {

template <class T>
struct lapack_reflection {
  T tau;
  T tail_scale;

  SHOAL_FN explicit lapack_reflection(const reflection<T>& h)
      : tau(conj(h.weight) * add_square(h.head, real_t<T>(0))),
        tail_scale(h.weight == T(0) ? T(0) : divide(T(1), h.head)) {}
};

/// Up to `Most` columns from `first` on, of a matrix that lies by columns. MostRows is 0 or a
/// bound.
template <class T, index_t MostRows, index_t Most>
SHOAL_FN auto columns_of(const matrices& a, index_t problem, index_t first) {
  using Rows = choose_t<(MostRows > 0), at_most<MostRows>, index_t>;
  using Cols = choose_t<Most == 1, fixed<1>, at_most<Most>>;
  const matrices part = a.col_range(first, lesser(Most, a.cols - first));
  return view(static_cast<T*>(part.from_problem(problem).data), make_extent<Rows>(part.rows),
              make_extent<Cols>(part.cols), strides(fixed<1>{}, part.col_stride));
}

/// Factors a panel a strip of columns at a time. The strip stays with the group, in registers if it
/// is given a bound on the rows, while the later columns pass through its reflections.
template <index_t MostRows = 0>
struct qr_panel {
  static constexpr const char* name = "qr_panel";
  static constexpr int lanes = 2 * step_block;
  static constexpr index_t width = 32;
  matrices a, tau;

  /// That fit in registers.
  static SHOAL_FN constexpr index_t most_rows(index_t scalar_bytes) {
    return lanes * most_column_bytes / scalar_bytes;
  }

  SHOAL_FN index_t workspace_bytes(int lanes_used, index_t scalar_bytes) const {
    const footprint f{lanes_used, lanes_used, scalar_bytes};
    return f.tile(a.rows, widest_strip + widest_strip / 4) + householder_qr_bytes(f, a.rows);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    constexpr bool is_tall = 2 * sizeof(T) * MostRows > most_column_bytes * Group::size;
    constexpr index_t held = is_tall ? widest_strip / 2 : widest_strip;
    SHOAL_ROLLED
    for (index_t first = 0; first < a.cols; first += held) {
      const qr_panel rest{a.cols_from(first).rows_from(first), tau.rows_from(first)};
      if constexpr (MostRows > 0) {
        rest.template factor_strip<T, held>(upright_mesh<Group>(g), t.problem, in_registers{});
      } else {
        rest.template factor_strip<T, held>(upright_mesh<Group>(g), t.problem, t.space);
      }
      g.sync();  // The next strip deals the rows to other lanes.
    }
  }

 private:
  static constexpr index_t widest_strip = 8;
  /// In one lane. Past half of this, a strip is half as wide.
  static constexpr index_t most_column_bytes = 128;

  template <class T, index_t Held, class Mesh, class Space>
  SHOAL_FN void factor_strip(const Mesh& mesh, index_t problem, Space space) const {
    const auto own = columns_of<T, MostRows, Held>(a, problem, 0);
    auto strip = make_tile<T>(mesh, own.rows(), own.cols(), space);
    load(mesh, own, strip);
    const householder_qr factor(mesh, strip, space);

    SHOAL_ROLLED
    for (index_t first = Held; first < a.cols; first += Held / 4) {
      const auto later = columns_of<T, MostRows, Held / 4>(a, problem, first);
      Space rest = space;
      auto passing = make_tile<T>(mesh, later.rows(), later.cols(), rest);
      load(mesh, later, passing);
      factor.template apply_q<true>(mesh, strip, passing, rest);
      store(mesh, passing, later);
    }

    for_each_pivot<direction::forward>(mesh, own.cols(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const lapack_reflection<T> h(factor.at(mesh, k));
      if (mesh.owns(k)) tau.of<T>(problem)(mesh.index_of(k)) = h.tau;
      SHOAL_UNROLL
      for (int r = k.row_slot; r < strip.row_slots(); ++r) {
        T& entry = strip(r, k.col_slot);
        if (mesh.row(r) > mesh.index_of(k)) entry = entry * h.tail_scale;
      }
    });
    store(mesh, strip, own);
  }
};

/// Completes the diagonal of the vectors V, or else of the inverse of their factor T in
/// I - V T V^H. A reflection that is the identity gets a zero vector.
struct set_reflector_diagonal {
  static constexpr const char* name = "set_reflector_diagonal";
  static constexpr int lanes = warp_size;
  matrices a, tau;
  bool of_vectors;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    share_out(g, 0, a.cols, [&](index_t k) {
      const T weight = tau.of<T>(t.problem)(k);
      const bool identity = weight == T(0);
      a.of<T>(t.problem)(k, k) = of_vectors ? T(identity ? 0 : 1)
                                 : identity ? T(1)
                                            : divide(T(1), weight);
    });
  }
};

/// b := Q b, one reflection after another. A group keeps a column of b in its registers.
template <index_t MostRows = 512>
struct apply_reflections {
  static constexpr const char* name = "apply_reflections";
  static constexpr int lanes = warp_size;
  matrices a, tau, b;

  /// That fit in registers.
  static SHOAL_FN constexpr index_t most_rows(index_t scalar_bytes) {
    return scalar_bytes > 8 ? MostRows / 2 : MostRows;
  }

  SHOAL_FN index_t parts() const { return b.cols; }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const upright_mesh<Group> mesh(g);
    const auto column_of = [&](const matrices& m, index_t j) {
      return m.col_range(j, 1).template of<T, at_most<MostRows>, fixed<1>>(t.problem);
    };
    in_registers space;
    const auto own = column_of(b, t.part);
    auto x = make_tile<T>(mesh, own.rows(), own.cols(), space);
    auto v = make_tile<T>(mesh, own.rows(), own.cols(), space);
    auto next = make_tile<T>(mesh, own.rows(), own.cols(), space);
    load(mesh, own, x);
    load(mesh, column_of(a, tau.rows - 1), next);
    SHOAL_ROLLED
    for (int k = static_cast<int>(tau.rows) - 1; k >= 0; --k) {
      const T weight = tau.of<T>(t.problem)(k);
      for_each_slot(v, [&](int r, int c) {
        v(r, c) = select(mesh.row(r) > k, next(r, c), T(mesh.row(r) == k ? 1 : 0));
      });
      // The next vector arrives while this one is summed.
      load(mesh, column_of(a, greater(k - 1, 0)), next);
      T dot(0);
      for_each_slot(v, [&](int r, int c) { dot = multiply_add(conj(v(r, c)), x(r, c), dot); });
      const T factor = -(weight * g.sum(dot));
      for_each_slot(v, [&](int r, int c) { x(r, c) = multiply_add(v(r, c), factor, x(r, c)); });
    }
    store(mesh, x, own);
  }
};

/// Brings the longest remaining column to place k, and makes its reflection.
struct take_longest_column {
  static constexpr const char* name = "take_longest_column";
  static constexpr int lanes = step_block;
  matrices a, tau, permutation;
  matrices squares;  ///< The squared length of each column from row k down.
  exponents scales;
  index_t k;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto m = a.of<T>(t.problem);
    const auto order = permutation.of<int>(t.problem);
    indexed<double> best{-1, static_cast<int>(k)};
    share_out(g, k, a.cols, [&](index_t j) {
      const double length =
          times_pow2(sqrt(squares.of<double>(t.problem)(0, j)), scales(t.problem, j));
      best = maximum{}(best, indexed<double>{length, static_cast<int>(j)});
      if (k == 0) order(j) = static_cast<int>(j);
    });
    const index_t chosen = g.argmax(best.value, best.index).index;

    double rest = 0;
    share_out(g, 0, a.rows, [&](index_t i) {
      exchange(m(i, k), m(i, chosen));
      if (i > k) rest = add_square(widened_t<T>(m(i, k)), rest);
    });
    g.sync();
    const T alpha = m(k, k);
    const auto made = reflection_from(alpha, real_t<T>(g.sum(rest)));
    const lapack_reflection<T> h(made);
    g.sync();
    share_out(g, k + 1, a.rows, [&](index_t i) { m(i, k) = m(i, k) * h.tail_scale; });
    if (g.rank() != 0) return;
    m(k, k) = T(made.beta);
    tau.of<T>(t.problem)(k) = h.tau;
    exchange(order(k), order(chosen));
    exchange(scales.kept(t.problem, k), scales.kept(t.problem, chosen));
  }

 private:
  template <class T>
  static SHOAL_FN void exchange(T& x, T& y) {
    const T held = x;
    x = y;
    y = held;
  }
};

/// Applies the reflection in the first column of a to the others, and sums the squares that are
/// left below their first row.
struct reflect_columns {
  static constexpr const char* name = "reflect_columns";
  static constexpr int lanes = step_block;
  matrices a, tau, squares;

  SHOAL_FN index_t parts() const { return a.cols - 1; }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    using Wide = widened_t<T>;
    const auto m = a.of<T>(t.problem);
    const index_t j = t.part + 1;
    const auto v = [&](index_t i) { return i == 0 ? T(1) : m(i, 0); };
    Wide dot(0);
    share_out(g, 0, a.rows,
              [&](index_t i) { dot = multiply_add(Wide(conj(v(i))), Wide(m(i, j)), dot); });
    const T factor = -(conj(tau.of<T>(t.problem)(0)) * T(g.sum(dot)));
    double sum = 0;
    share_out(g, 0, a.rows, [&](index_t i) {
      m(i, j) = multiply_add(v(i), factor, m(i, j));
      if (i > 0) sum = add_square(Wide(m(i, j)), sum);
    });
    sum = g.sum(sum);
    if (g.rank() == 0) squares.of<double>(t.problem)(0, j) = sum;
  }
};

}  // namespace shoal::detail
