// The QR factorisation of a few matrices by the whole GPU, in LAPACK's format (LAPACK: geqr2).
//
// A group keeps one column in registers. It applies each earlier column's reflection as soon as
// that is announced, then makes and announces its own. Groups take the columns in order, so the
// first unfinished one never waits, however few groups there are.
#pragma once

#include "shoal/steps/reflectors.hpp"

namespace shoal::detail {

template <index_t MostRows = 0>
struct qr_relay {
  static constexpr const char* name = "qr_relay";
  static constexpr const char* header = "steps/qr_relay";
  static constexpr int lanes = 2 * step_block;
  static constexpr bool spans_grid = true;
  matrices a, tau;
  int* announced;  ///< For each problem: how many reflections are in memory. It starts as zero.

  template <class T, class Group, class Grid>
  SHOAL_FN void run(const Group& g, const Grid& grid, index_t problems) const {
    const upright_mesh<Group> mesh(g);
    for (index_t item = grid.rank; item < problems * a.cols; item += grid.size) {
      const index_t problem = item % problems;
      const int j = static_cast<int>(item / problems);
      const auto place = columns_of<T, MostRows, 1>(a, problem, j);
      in_registers space;
      auto own = make_tile<T>(mesh, place.rows(), place.cols(), space);
      load(mesh, place, own);

      const int earlier = static_cast<int>(lesser<index_t>(j, tau.rows));
      for (int k = 0, ready = 0; k < earlier; ++k) {
        if (k >= ready) ready = grid.await(g, announced + problem, k + 1);
        apply_reflection(mesh, problem, k, own);
      }
      if (j < tau.rows) make_own_reflection(mesh, problem, j, own);
      store(mesh, own, place);
      if (j < tau.rows) grid.announce(g, announced + problem, j + 1);
    }
  }

 private:
  template <class Mesh, class Tile, class T = typename Tile::value_type>
  SHOAL_FN void apply_reflection(const Mesh& mesh, index_t problem, int k, Tile& own) const {
    const T weight = conj(tau.of<T>(problem)(k));
    in_registers space;
    auto v = make_tile<T>(mesh, own.rows(), own.cols(), space);
    load(mesh, columns_of<T, MostRows, 1>(a, problem, k), v);
    T dot(0);
    for_each_slot(v, [&](int r, int c) {
      if (mesh.row(r) <= k) v(r, c) = T(mesh.row(r) == k ? 1 : 0);
      dot = multiply_add(conj(v(r, c)), own(r, c), dot);
    });
    const T factor = -(weight * mesh.column_sum(dot));
    for_each_slot(v, [&](int r, int c) { own(r, c) = multiply_add(v(r, c), factor, own(r, c)); });
  }

  template <class Mesh, class Tile, class T = typename Tile::value_type>
  SHOAL_FN void make_own_reflection(const Mesh& mesh, index_t problem, int j, Tile& own) const {
    T alpha(0);
    real_t<T> rest(0);
    for_each_slot(own, [&](int r, int c) {
      if (mesh.row(r) == j) alpha = own(r, c);
      if (mesh.row(r) > j) rest = add_square(own(r, c), rest);
    });
    alpha = mesh.from_row(alpha, j % Mesh::height);
    const auto made = reflection_from(alpha, mesh.column_sum(rest));
    const lapack_reflection<T> h(made);
    for_each_slot(own, [&](int r, int c) {
      if (mesh.row(r) >= j) own(r, c) = mesh.row(r) == j ? T(made.beta) : own(r, c) * h.tail_scale;
    });
    if (mesh.p == 0) tau.of<T>(problem)(j) = h.tau;
  }
};

}  // namespace shoal::detail
