// Solves a x = b for a Hermitian positive definite a, in one pass over memory (LAPACK: posv).
//
// Reads the lower triangle of a, and b. Writes x, which may be b. Fails with
// `not_positive_definite`, leaving a and b as they were, so the caller can damp a and try again.
#pragma once

#include "shoal/ops/cholesky.hpp"
#include "shoal/ops/square_system.hpp"

namespace shoal {
namespace detail {

struct spd_solver {
  static constexpr part triangle = part::lower;
  static constexpr status breakdown = status::not_positive_definite;

  template <class Mesh, class A, class B, class Space>
  static SHOAL_FN auto solve(const Mesh& mesh, A& a, B& b, Space space) {
    const auto indefinite = factor_cholesky<inverted_diagonal>(mesh, a, b, space);
    substitute_adjoint<part::lower, inverted_diagonal>(mesh, a, b, space);
    return indefinite;
  }
};

}  // namespace detail

template <detail::group Group, class A, class B, class X, class Space = in_registers>
SHOAL_FN status solve_spd(const Group& g, A a, B b, X x, Space space = {}) {
  return detail::checked_square_system<detail::spd_solver>(g, a, b, x, space);
}

template <class T, class Group>
SHOAL_FN constexpr index_t solve_spd_workspace(index_t n, index_t right_hand_sides = 1) {
  return detail::square_system_bytes<T, Group>(n, right_hand_sides);
}

}  // namespace shoal
