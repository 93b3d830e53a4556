// The test of an eigendecomposition that came from the vendor.
#pragma once

#include "shoal/steps/step.hpp"

namespace shoal::detail {

/// Flags each problem whose vectors v are not orthonormal eigenvectors of its matrix
/// a, or whose values do not ascend.
struct check_eigenpairs {
  static constexpr const char* name = "check_eigenpairs";
  static constexpr int lanes = warp_size;
  /// In units of n eps. Sound results come to about 2, and the contract allows 30.
  static constexpr int most_error = 10, most_error_with_rounding = 30;
  matrices v, values;
  matrices images, gram;  ///< a v and v^H v.
  int* failed;

  SHOAL_FN index_t parts() const { return v.cols; }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    using R = real_t<T>;
    const index_t j = t.part;
    const auto w = values.of<R>(t.problem);
    R residual(0);
    R skew(0);
    R length(0);
    share_out(g, 0, v.rows, [&](index_t i) {
      residual += abs1(images.of<T>(t.problem)(i, j) - v.of<T>(t.problem)(i, j) * w(0, j));
      skew += abs1(gram.of<T>(t.problem)(i, j) - T(i == j ? 1 : 0));
      length += abs1(v.of<T>(t.problem)(i, j));
    });
    residual = g.sum(residual);
    skew = g.sum(skew);

    // The product a v rounds too, and most where a long, flat vector makes all its terms alike.
    const R unit = limits<R>::epsilon * static_cast<R>(v.rows);
    const R allowed = lesser(most_error + g.sum(length) / 4, R(most_error_with_rounding)) * unit;
    const R norm = larger(abs1(w(0, 0)), abs1(w(0, v.cols - 1)));
    const bool sound = residual <= allowed * norm && skew <= most_error * unit &&
                       (j == 0 || w(0, j - 1) <= w(0, j));
    if (!sound && g.rank() == 0) failed[t.problem] = 1;
  }
};

}  // namespace shoal::detail
