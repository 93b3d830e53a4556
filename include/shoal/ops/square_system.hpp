// What the solvers of a x = b with a square a share: loading, checking, estimating the condition
// number on request, and storing.
//
// A Solver has
//   triangle, hermitian   the part of a that it reads, and whether that stands for the other too
//   takes_any_column_order   whether it may be given the unknowns in another order
//   mesh_for<Group>       its mesh in a user's kernel
//   own_bytes(f, n, k)    the workspace that it keeps beside a and b
//   solve(mesh, a, b, inspect, space)
// The last works on tiles and returns a verdict. While its factors live it calls
// `inspect(apply_inverse, space)`, with a function as `estimate_condition` wants it.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/transfer.hpp"
#include "shoal/ops/condition.hpp"

namespace shoal::detail {

/// What the solvers that keep one triangle have in common.
template <part Triangle, bool Hermitian>
struct triangle_solver {
  static constexpr part triangle = Triangle;
  static constexpr bool hermitian = Hermitian;
  static constexpr bool takes_any_column_order = false;
  template <class Group>
  using mesh_for = square_mesh<Group>;

  static SHOAL_FN constexpr index_t own_bytes(footprint /*f*/, index_t /*n*/, index_t /*k*/) {
    return 0;
  }
};

template <class Solver>
SHOAL_FN constexpr index_t square_system_bytes(footprint f, index_t n, index_t k) {
  return f.tile(n, n) + f.tile(n, k) + 2 * f.column(n) + Solver::own_bytes(f, n, k);
}

template <class Solver, class T, class Group>
SHOAL_FN constexpr index_t square_system_bytes(index_t n, index_t k) {
  using Mesh = typename Solver::template mesh_for<Group>;
  return square_system_bytes<Solver>(footprint_of<scalar_for_t<T>, Mesh>(), n, k);
}

/// `loading()` is called once the loads are under way. `b_rows` says which row of b each slot
/// takes. A `refused` problem gets NaN.
template <class Solver, class Mesh, class A, class B, class X, class Condition, class Space,
          class Loading = ignore, class RowOf = in_order>
SHOAL_FN auto solve_square_system(const Mesh& mesh, const A& a, const B& b, const X& x,
                                  const Condition& condition, Space space, Loading loading = {},
                                  RowOf b_rows = {}, bool refused = false) {
  using T = typename A::value_type;
  constexpr bool estimates = !same<Condition, discard>;
  auto matrix = make_tile<T>(mesh, a.rows(), a.rows(), space);
  auto sides = make_tile<T>(mesh, a.rows(), b.cols(), space);
  constexpr bool by_runs = Solver::takes_any_column_order && gains_from_column_runs<Mesh, A, Space>;
  if constexpr (by_runs) {
    load_column_runs(mesh, a, matrix);
  } else {
    load<Solver::triangle>(mesh, a, matrix);
  }
  load(mesh, b, sides, b_rows);
  loading();
  const auto bad_input = screen_input(mesh, matrix, sides) || mask_t<T>(refused);

  [[maybe_unused]] real_t<T> estimate(0);
  verdict<mask_t<T>> result;
  if constexpr (estimates) {
    const real_t<T> norm = one_norm<Solver::hermitian>(mesh, matrix, space);
    const auto inspect = [&](auto apply_inverse, Space rest) SHOAL_INLINE_LAMBDA {
      estimate = estimate_condition<T>(mesh, a.rows(), norm, apply_inverse, rest);
    };
    result = Solver::solve(mesh, matrix, sides, inspect, space);
  } else {
    result = Solver::solve(mesh, matrix, sides, ignore{}, space);
  }
  const auto overflowed = any_not_finite(mesh, sides);
  result.not_finite = result.not_finite || bad_input || (overflowed && !result.broke_down);

  poison(sides, result.failed());
  if constexpr (by_runs) {
    store(mesh, sides, x, [&](int r) { return column_of_runs<Mesh>(mesh.row(r), a.cols()); });
  } else {
    store(mesh, sides, x);
  }
  if constexpr (estimates) {
    if (mesh.stores() && mesh.group.rank() == 0 && condition.rows() > 0) {
      condition(0) = result.failed() ? not_a_number<real_t<T>>() : estimate;
    }
  }
  return result;
}

template <class A, class B, class X>
SHOAL_FN bool is_square_system(const A& a, const B& b, const X& x) {
  require_one_type<A, B, X>();
  const auto n = a.rows();
  return has_shape(a, n, n) && has_shape(b, n, b.cols()) && has_shape(x, n, b.cols());
}

/// The same as a user's kernel calls it.
template <class Solver, class Group, class A, class B, class X, class Condition, class Space>
SHOAL_FN status checked_square_system(const Group& g, const A& a, const B& b, const X& x,
                                      const Condition& condition, Space space) {
  using T = typename A::value_type;
  if (!is_square_system(a, b, x) || !is_optional_real_list<T>(condition, fixed<1>{}) ||
      !holds(space, square_system_bytes<Solver, T, Group>(a.rows(), b.cols()))) {
    return status::invalid_argument;
  }
  g.sync();
  const typename Solver::template mesh_for<Group> mesh(g);
  const auto result = solve_square_system<Solver>(mesh, a, b, x, condition, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal::detail
