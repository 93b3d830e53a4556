// What the solvers of a x = b with a square a share: loading, checking and storing.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/transfer.hpp"

namespace shoal::detail {

SHOAL_FN constexpr index_t square_system_bytes(footprint f, index_t n, index_t k) {
  return f.tile(n, n) + f.tile(n, k) + f.column(n);
}

template <class T, class Group>
SHOAL_FN constexpr index_t square_system_bytes(index_t n, index_t k) {
  return square_system_bytes(footprint_of<scalar_for_t<T>, square_mesh<Group>>(), n, k);
}

/// A Solver names the `triangle` it reads and its `breakdown` status, and has
/// `solve(mesh, a, b, space)`, which works on tiles and returns whether it broke down.
template <class Solver, class Mesh, class A, class B, class X, class Space>
SHOAL_FN auto solve_square_system(const Mesh& mesh, const A& a, const B& b, const X& x,
                                  Space space) {
  using T = typename A::value_type;
  auto matrix = make_tile<T>(mesh, a.rows(), a.rows(), space);
  auto sides = make_tile<T>(mesh, a.rows(), b.cols(), space);
  load<Solver::triangle>(mesh, a, matrix);
  load(mesh, b, sides);

  verdict<mask_t<T>> result{.breakdown = Solver::breakdown};
  result.not_finite = screen_input(mesh, matrix, sides);
  result.broke_down = Solver::solve(mesh, matrix, sides, space);
  const auto overflowed = any_not_finite(mesh, sides);
  result.not_finite = result.not_finite || (overflowed && !result.broke_down);

  poison(sides, result.failed());
  store(mesh, sides, x);
  return result;
}

/// The same as a user's kernel calls it.
template <class Solver, class Group, class A, class B, class X, class Space>
SHOAL_FN status checked_square_system(const Group& g, const A& a, const B& b, const X& x,
                                      Space space) {
  require_one_type<A, B, X>();
  const auto n = a.rows();
  if (!has_shape(a, n, n) || !has_shape(b, n, b.cols()) || !has_shape(x, n, b.cols()) ||
      !holds(space, square_system_bytes<typename A::value_type, Group>(n, b.cols()))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = solve_square_system<Solver>(square_mesh<Group>(g), a, b, x, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal::detail
