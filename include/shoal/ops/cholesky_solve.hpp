// Solves l l^H x = b with a factor kept from `cholesky` (LAPACK: potrs).
//
// Reads the lower triangle of l, and b. Writes x, which may be b. Fails with `singular` when the
// diagonal holds a zero; the NaN factor of a failed `cholesky` gives `not_finite`.
#pragma once

#include "shoal/ops/solve_triangular.hpp"

namespace shoal {
namespace detail {

struct factored_spd_solver : triangular_solver<part::lower> {
  template <class Mesh, class L, class B, class Inspect, class Space>
  static SHOAL_FN auto solve(const Mesh& mesh, const L& l, B& b, Inspect inspect, Space space) {
    const auto result = triangular_solver::solve(mesh, l, b, inspect, space);
    substitute_adjoint<part::lower, plain_diagonal>(mesh, l, b, space);
    return result;
  }
};

}  // namespace detail

template <detail::group Group, class L, class B, class X, class Space = in_registers>
SHOAL_FN status cholesky_solve(const Group& g, L l, B b, X x, Space space = {}) {
  return detail::checked_square_system<detail::factored_spd_solver>(g, l, b, x, discard{}, space);
}

template <class T, class Group>
SHOAL_FN constexpr index_t cholesky_solve_workspace(index_t n, index_t right_hand_sides = 1) {
  return detail::square_system_bytes<detail::factored_spd_solver, T, Group>(n, right_hand_sides);
}

}  // namespace shoal
