// The reduced Householder factorisation a = q r (LAPACK: geqrf and ungqr, with the same signs).
//
// Reads all of a, m x n. With p = min(m, n), writes q, m x p with orthonormal columns, and r, p x n
// with zeros below its real diagonal. Either may be a, if it has a's shape. Rank loss is no
// failure.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/ops/householder.hpp"
#include "shoal/ops/scaling.hpp"

namespace shoal {
namespace detail {

SHOAL_FN constexpr index_t qr_bytes(footprint f, index_t m, index_t n) {
  return f.tile(m, n) + f.tile(m, lesser(m, n)) + f.row(n) + householder_qr_bytes(f, m);
}

template <class Mesh, class A, class Q, class R, class Space, class Pivoting = ignore>
SHOAL_FN verdict<bool> run_qr(const Mesh& mesh, const A& a, const Q& q, const R& r, Space space,
                              Pivoting&& pivoting = {}) {
  using T = typename A::value_type;
  auto matrix = make_tile<T>(mesh, a.rows(), a.cols(), space);
  load(mesh, a, matrix);
  const bool bad_input = screen_input(mesh, matrix);

  // Scaling a column scales that column of r and leaves q alone.
  auto exponents = make_row<int>(mesh, a.cols(), space);
  for_each_col_slot(matrix, [&](int c) {
    real_t<T> largest(0);
    SHOAL_UNROLL
    for (int s = 0; s < matrix.row_slots(); ++s) {
      largest = larger(largest, largest_part(matrix(s, c)));
    }
    exponents[c] = exponent_of(mesh.column_max(largest));
  });
  const auto exponent = [&](int c) { return exponents[c]; };
  scale_down(matrix, exponent);

  const auto arrange = [&](const pivot& k, Space rest)
                           SHOAL_INLINE_LAMBDA { pivoting(k, matrix, exponents, rest); };
  const householder_qr factor(mesh, matrix, space, arrange);
  auto basis = make_tile<T>(mesh, a.rows(), smaller(a.rows(), a.cols()), space);
  set_identity(mesh, basis);
  factor.apply_q(mesh, matrix, basis, space);

  copy<part::upper>(mesh, matrix, matrix);
  scale_up(matrix, exponent);
  const bool overflowed = any_not_finite(mesh, matrix);
  const verdict<bool> result{.not_finite = bad_input || overflowed};
  poison(basis, result.failed());
  poison(matrix, result.failed());
  store(mesh, basis, q);
  store(mesh, matrix, r);
  return result;
}

template <class A, class Q, class R>
SHOAL_FN bool are_qr_factors(const A& a, const Q& q, const R& r) {
  require_one_type<A, Q, R>();
  const auto p = smaller(a.rows(), a.cols());
  return has_shape(q, a.rows(), p) && has_shape(r, p, a.cols());
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t qr_workspace(index_t m, index_t n) {
  using namespace detail;
  return qr_bytes(footprint_of<scalar_for_t<T>, tall_mesh<Group>>(), m, n);
}

template <detail::group Group, class A, class Q, class R, class Space = in_registers>
SHOAL_FN status qr(const Group& g, A a, Q q, R r, Space space = {}) {
  using namespace detail;
  if (!are_qr_factors(a, q, r) ||
      !holds(space, qr_workspace<typename A::value_type, Group>(a.rows(), a.cols()))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_qr(tall_mesh<Group>(g), a, q, r, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
