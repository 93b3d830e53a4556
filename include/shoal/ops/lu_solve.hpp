// Solves a x = b with the factors and pivots kept from `lu_factor` (LAPACK: getrs).
//
// Reads all of lu, the pivots, and b. Writes x, which may be b. Fails with `singular` when the
// diagonal holds a zero; the NaN factors of a failed `lu_factor` give `not_finite`. A pivot that is
// no row of a gives `invalid_argument`, and NaN.
#pragma once

#include "shoal/ops/solve_triangular.hpp"

namespace shoal {
namespace detail {

struct factored_lu_solver : triangular_solver<part::upper> {
  static constexpr part triangle = part::all;

  template <class Mesh, class LU, class B, class Inspect, class Space>
  static SHOAL_FN auto solve(const Mesh& mesh, const LU& lu, B& b, Inspect inspect, Space space) {
    substitute<part::lower, unit_diagonal>(mesh, lu, b, space);
    return triangular_solver::solve(mesh, lu, b, inspect, space);
  }
};

/// The row of b that the interchanges bring to `row`, or -1 if one of them is out of range. The
/// loads of `Together` interchanges are under way at once.
template <int Together = 1, class Pivots>
SHOAL_FN int row_before_interchanges(const Pivots& pivots, int row) {
  bool valid = true;
  SHOAL_ROLLED
  for (int last = static_cast<int>(index_t(pivots.rows())) - 1; last >= 0; last -= Together) {
    int others[Together];
    SHOAL_UNROLL
    for (int e = 0; e < Together; ++e) others[e] = pivots(greater(last - e, 0));
    SHOAL_UNROLL
    for (int e = 0; e < Together; ++e) {
      const int k = last - e;
      const int other = others[e];
      valid = valid && other >= 0 && other < pivots.rows();
      if (k >= 0) row = row == k ? other : row == other ? k : row;
    }
  }
  return valid ? row : -1;
}

SHOAL_FN constexpr index_t lu_solve_bytes(footprint f, index_t n, index_t k) {
  return f.column(n) + square_system_bytes<factored_lu_solver>(f, n, k);
}

template <class Mesh, class LU, class Pivots, class B, class X, class Space>
SHOAL_FN verdict<bool> run_lu_solve(const Mesh& mesh, const LU& lu, const Pivots& pivots,
                                    const B& b, const X& x, Space space) {
  using N = stored_t<Space, typename LU::rows_type>;
  auto sources = make_column<int>(mesh, lu.rows(), space);
  bool valid = true;
  SHOAL_UNROLL
  for (int r = 0; r < slot_count<Mesh::height>(N(lu.rows())); ++r) {
    const int source = row_before_interchanges(pivots, mesh.row(r));
    valid = valid && source >= 0;
    sources[r] = mesh.row(r) < lu.rows() ? source : -1;
  }
  const auto result = solve_square_system<factored_lu_solver>(
      mesh, lu, b, x, discard{}, space, ignore{}, [&](int r) { return sources[r]; }, !valid);
  return valid ? result : verdict<bool>{false, true, status::invalid_argument};
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t lu_solve_workspace(index_t n, index_t right_hand_sides = 1) {
  using namespace detail;
  return lu_solve_bytes(footprint_of<scalar_for_t<T>, square_mesh<Group>>(), n, right_hand_sides);
}

template <detail::group Group, class LU, class Pivots, class B, class X, class Space = in_registers>
SHOAL_FN status lu_solve(const Group& g, LU lu, Pivots pivots, B b, X x, Space space = {}) {
  using namespace detail;
  if (!is_square_system(lu, b, x) || !is_index_list(pivots, lu.rows()) ||
      !holds(space, lu_solve_workspace<typename LU::value_type, Group>(lu.rows(), b.cols()))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_lu_solve(square_mesh<Group>(g), lu, pivots, b, x, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
