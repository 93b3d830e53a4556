// A regression factor in memory: the number of observations, its depth, and then the upper triangle
// of the (n + 1) x (n + 1) R factor of (x | y), column by column, in the data's own units.
#pragma once

#include "shoal/ops/regression_rows.hpp"

namespace shoal {

/// The doubles in a saved factor for that many coefficients. All zeros is a factor of no rows.
SHOAL_FN constexpr index_t factor_size(index_t coefficients) {
  return 2 + (coefficients + 1) * (coefficients + 2) / 2;
}

namespace detail {

SHOAL_FN constexpr index_t saved_place(index_t i, index_t j) { return 2 + j * (j + 1) / 2 + i; }

template <class Mesh, class N>
SHOAL_FN void save(const Mesh& mesh, const regression_factor<double, Mesh, N>& factor,
                   strided<double> to) {
  const index_t n = factor.n();
  const double residual = sqrt(mesh.column_sum(factor.scaled.rss[0]));
  const index_t observations = mesh.column_sum(factor.observations);
  if (!mesh.stores()) return;
  const double y_unit = power_of_two<double>(factor.y_exponent);
  for_each_slot(factor.scaled.r, [&](int r, int c) {
    if (mesh.row(r) <= c && c < n) {
      to[saved_place(mesh.row(r), c)] =
          factor.scaled.r(r, c) * power_of_two<double>(factor.exponents[c]);
    }
  });
  for_each_slot(factor.scaled.c, [&](int r, int c) {
    if (mesh.row(r) < n) to[saved_place(mesh.row(r), n)] = factor.scaled.c(r, c) * y_unit;
  });
  if (mesh.p == 0) {
    to[0] = static_cast<double>(observations);
    to[1] = static_cast<double>(factor.depth);
    to[saved_place(n, n)] = residual * y_unit;
  }
}

/// The rows of the saved factors `find(0)`, `find(1)`, ...
template <class Find>
struct saved_rows {
  Find find;

  template <class Row>
  SHOAL_FN double read(index_t number, bool inside, const Row& row) const {
    const int n = row.cols();
    const int i = static_cast<int>(number) % (n + 1);
    const strided<const double> from =
        inside ? find(static_cast<int>(number) / (n + 1)) : strided<const double>{};
    row.each_x(
        [&](int j, double& to) { to = inside && i <= j && j < n ? from[saved_place(i, j)] : 0; });
    row.y() = inside ? from[saved_place(i, n)] : 0;
    return 1;
  }

  template <class Row>
  static SHOAL_FN int settle(const Row& /*row*/, double /*weight*/) {
    return 0;
  }
};

template <class Mesh, class N, class Find, class Space>
SHOAL_FN void merge_saved(const Mesh& mesh, regression_factor<double, Mesh, N>& factor,
                          index_t count, Find find, Space space) {
  for (int i = mesh.p; i < count; i += Mesh::height) {
    const strided<const double> from = find(i);
    if (!(from[0] >= 0 && from[1] >= 0 && from[0] + from[1] < 0x1p53)) {
      factor.fail();
      continue;
    }
    factor.observations += static_cast<index_t>(from[0]);
    factor.depth = greater(factor.depth, static_cast<index_t>(from[1]));
  }
  factor.depth = mesh.column_max(factor.depth);
  constexpr index_t usual = regression_factor<double, Mesh, N>::block_rows;
  factor.template add<is_bounded<N> ? Mesh::height : usual>(mesh, count * (factor.n() + 1),
                                                            saved_rows<Find>{find}, space);
}

}  // namespace detail
}  // namespace shoal
