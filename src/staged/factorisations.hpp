// Factorisations and solves on a wave's working copies, in place and in LAPACK's formats. Each goes
// to the vendor's routine or to a blocked algorithm, as the wave's route says.
#pragma once

#include "staged/wave.hpp"

namespace shoal::detail::staged {

struct triangle {
  matrices entries;
  part which;
  bool unit = false;

  triangle adjoint() const {
    return {entries.adjoint(), which == part::lower ? part::upper : part::lower, unit};
  }
};

/// b := t^-1 b
void solve_in_place(wave& w, const triangle& t, const matrices& b);

/// Leaves the upper triangle undefined.
void factor_cholesky(wave& w, const matrices& a);

/// a is square or tall. Returns the pivots.
matrices factor_lu(wave& w, const matrices& a);

/// The Q of a QR factorisation: vectors below the diagonal of `a`, and their weights.
struct reflectors {
  matrices a, tau;
  /// If the rows are in segments, tau has a column for each, and these reflections follow theirs.
  std::shared_ptr<const reflectors> of_stack = nullptr;
};

/// a is column-major, and scaled to about 1.
reflectors factor_qr(wave& w, const matrices& a);
/// The same in one piece, into the given tau.
void factor_qr(wave& w, const reflectors& q);

bool vendor_pivots_columns(const wave& w);

/// Column j of a stands for itself times 2^scales(j), and the scales move with their columns. If
/// the vendor pivots there must be none. Writes the wave's `indices`.
reflectors factor_pivoted_qr(wave& w, const matrices& a, const exponents& scales);

enum class applying { q, q_to_identity, adjoint };

/// How many of its reflections `apply` takes at a time.
index_t reflector_width(bool by_vendor, index_t reflections);

/// b := Q b, or Q^H b
void apply(wave& w, const reflectors& q, applying how, const matrices& b);

/// a = v diag(values) v^H. The values are a row of reals.
struct eigen_factors {
  matrices values, v;
};

/// Both overwrite a, which is column-major and scaled to about 1, and give their values in double
/// precision. The first reads both triangles; the second takes no wide matrix.
eigen_factors reduce_for_eigh(wave& w, const matrices& a);
singular_factors reduce_for_svd(wave& w, const matrices& a);

}  // namespace shoal::detail::staged
