// The minimum-norm least-squares solution of r x = c, or r^H x = c, for a square upper triangular r
// with a real diagonal, and the rank of r: the number of singular values above rcond times the
// largest.
//
// Two upper bounds on the condition number prove most matrices to be of full rank, and those are
// solved by substitution. Only the rest pay for a singular value decomposition.
#pragma once

#include "shoal/ops/jacobi_svd.hpp"
#include "shoal/ops/substitution.hpp"

namespace shoal::detail {

/// |r| with the off-diagonal entries negated. Its inverse bounds |r^-1| entry by entry.
template <class Mesh, class Tile>
struct comparison_matrix {
  using value_type = real_t<typename Tile::value_type>;

  const Mesh& mesh;
  const Tile& r;

  SHOAL_FN auto rows() const { return r.rows(); }
  SHOAL_FN auto cols() const { return r.cols(); }
  SHOAL_FN int row_slots() const { return r.row_slots(); }
  SHOAL_FN value_type operator()(int i, int j) const {
    const value_type size = abs1(r(i, j));
    return select(mesh.on_diagonal(i, j), size, -size);
  }
};

/// An upper bound on the squared Frobenius norm of r^-1, for the price of one substitution.
template <class Mesh, class Tile, class Space>
SHOAL_FN auto bound_inverse(const Mesh& mesh, const Tile& r, Space space) {
  using R = real_t<typename Tile::value_type>;
  auto row_sums = make_tile<R>(mesh, r.rows(), fixed<1>{}, space);
  for_each_slot(row_sums, [&](int i, int j) {
    row_sums(i, j) = select(mesh.row(i) < r.rows() && mesh.q == 0, R(1), R(0));
  });
  substitute<part::upper, plain_diagonal>(mesh, comparison_matrix<Mesh, Tile>{mesh, r}, row_sums,
                                          space);
  return sum_of_squares(mesh, row_sums);
}

/// Whether squared norms of r and its inverse put the condition number under 1 / (2 rcond). The
/// factor 2 covers their rounding errors. Inf and NaN prove nothing.
template <class R>
SHOAL_FN auto proves_full_rank(R norm2, R inverse_norm2, R rcond) {
  return (norm2 * rcond) * (inverse_norm2 * rcond) < R(0.25);
}

struct rank_found {
  int rank;
  bool converged;
};

/// Given r v = u from `jacobi_svd`: x := r^+ c (or the adjoint's) over the singular values kept,
/// and c := the part of c that they miss. Returns how many were kept.
template <class Mesh, class Tile, class C, class R, class Space>
SHOAL_FN int apply_pseudoinverse(const Mesh& mesh, const Tile& u, const Tile& v, bool adjoint,
                                 R rcond, C& c, C& x, Space space) {
  using T = typename Tile::value_type;
  const int slots = u.row_slots();
  auto from = make_column<T>(mesh, u.rows(), space);
  auto to = make_column<T>(mesh, u.rows(), space);
  const auto squared_singular_value = [&](int slot) {
    R sum(0);
    for (int r = 0; r < slots; ++r) sum = add_square(u(r, slot), sum);
    return mesh.column_sum(sum);
  };

  R largest(0);
  SHOAL_ROLLED
  for (int s = 0; s < u.col_slots(); ++s) largest = larger(largest, squared_singular_value(s));
  const R cut_off = mesh.group.max(largest) * rcond * rcond;

  set_zero(x);
  int rank = 0;
  SHOAL_ROLLED
  for (int j = 0; j < u.cols(); ++j) {
    const pivot k = Mesh::pivot_at(j);
    const R square = mesh.from_owner(squared_singular_value(k.col_slot), k);
    const bool kept = square > cut_off;
    rank += kept ? 1 : 0;
    const R weight = kept ? R(1) / square : R(0);
    const R projection = adjoint ? R(kept ? 1 : 0) : weight;
    mesh.share_column(adjoint ? v : u, k, 0, slots, from);
    mesh.share_column(adjoint ? u : v, k, 0, slots, to);
    for_each_col_slot(c, [&](int side) {
      T dot(0);
      SHOAL_UNROLL
      for (int r = 0; r < slots; ++r) dot = multiply_add(conj(from[r]), c(r, side), dot);
      dot = mesh.column_sum(dot);
      SHOAL_UNROLL
      for (int r = 0; r < slots; ++r) {
        c(r, side) = multiply_add(from[r], -(dot * projection), c(r, side));
        x(r, side) = multiply_add(to[r], dot * weight, x(r, side));
      }
    });
  }
  return rank;
}

enum class system { direct, adjoint };

/// Writes x, overwrites c, and adds this lane's share of the squared residuals to rss. r is scaled
/// to about 1. A problem where `wanted` is false gets no more than the substitution.
template <system System, class Mesh, class Tile, class C, class Rss, class R, class Space>
SHOAL_FN rank_found solve_minimum_norm(const Mesh& mesh, const Tile& r, C& c, C& x, Rss& rss,
                                       R rcond, bool wanted, Space space) {
  using T = typename Tile::value_type;
  const int n = static_cast<int>(index_t(r.cols()));
  copy(mesh, c, x);
  if constexpr (System == system::direct) {
    substitute<part::upper, real_diagonal>(mesh, r, x, space);
  } else {
    substitute_adjoint<part::upper, real_diagonal>(mesh, r, x, space);
  }

  const R norm2 = sum_of_squares(mesh, r);
  bool doubtful = !proves_full_rank(norm2, bound_inverse(mesh, r, space), rcond) && wanted;
  if (!mesh.group.vote(doubtful)) return {n, true};

  // The first bound can be far too large when r is not diagonally dominant; r^-1 itself is sharp.
  auto v = make_tile<T>(mesh, r.rows(), r.cols(), space);
  set_identity(mesh, v);
  substitute<part::upper, real_diagonal>(mesh, r, v, space);
  doubtful = !proves_full_rank(norm2, sum_of_squares(mesh, v), rcond) && doubtful;
  if (!mesh.group.vote(doubtful)) return {n, true};

  auto u = make_tile<T>(mesh, r.rows(), r.cols(), space);
  copy(mesh, r, u);
  set_identity(mesh, v);
  const bool converged = jacobi_svd(mesh, u, v, negligible_square(norm2, rcond), doubtful, space);

  auto truncated = make_tile<T>(mesh, c.rows(), c.cols(), space);
  const int rank =
      apply_pseudoinverse(mesh, u, v, System == system::adjoint, rcond, c, truncated, space);
  // Substitution is the more accurate of the two when nothing was cut off, unless it met a zero
  // pivot: a cut-off below the rounding errors can keep a singular value that is exactly zero.
  const bool broke_down = any_not_finite(mesh, x);
  const bool deficient = doubtful && (rank < n || broke_down);
  for_each_slot(x, [&](int i, int j) {
    x(i, j) = select(deficient, truncated(i, j), x(i, j));
    rss[j] = select(deficient, add_square(c(i, j), rss[j]), rss[j]);
  });
  return {deficient ? rank : n, converged};
}

SHOAL_FN constexpr index_t minimum_norm_bytes(footprint f, index_t n, index_t k) {
  return 2 * f.tile(n, n) + f.tile(n, k) + 2 * f.column(n);
}

}  // namespace shoal::detail
