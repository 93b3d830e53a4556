// Solves a x = b for a Hermitian positive definite a, in one pass over memory (LAPACK: posv).
//
// Reads the lower triangle of a, and b. Writes x, which may be b. Fails with
// `not_positive_definite`, leaving a and b as they were, so the caller can damp a and try again.
#pragma once

#include "shoal/ops/cholesky.hpp"
#include "shoal/ops/square_system.hpp"

namespace shoal {
namespace detail {

struct spd_solver : triangle_solver<part::lower, true> {
  template <class Mesh, class A, class B, class Inspect, class Space>
  static SHOAL_FN auto solve(const Mesh& mesh, A& a, B& b, Inspect inspect, Space space) {
    const auto indefinite = factor_cholesky<inverted_diagonal>(mesh, a, b, space);
    substitute_adjoint<part::lower, inverted_diagonal>(mesh, a, b, space);
    const auto apply_inverse = [&](auto& v, bool /*adjoint*/, Space rest) SHOAL_INLINE_LAMBDA {
      substitute<part::lower, inverted_diagonal>(mesh, a, v, rest);
      substitute_adjoint<part::lower, inverted_diagonal>(mesh, a, v, rest);
    };
    inspect(apply_inverse, space);
    return breakdown_if(indefinite, status::not_positive_definite);
  }
};

}  // namespace detail

template <detail::group Group, class A, class B, class X, class Space = in_registers,
          class Condition = discard>
SHOAL_FN status solve_spd(const Group& g, A a, B b, X x, Space space = {},
                          Condition condition = {}) {
  return detail::checked_square_system<detail::spd_solver>(g, a, b, x, condition, space);
}

template <class T, class Group>
SHOAL_FN constexpr index_t solve_spd_workspace(index_t n, index_t right_hand_sides = 1) {
  return detail::square_system_bytes<detail::spd_solver, T, Group>(n, right_hand_sides);
}

}  // namespace shoal
