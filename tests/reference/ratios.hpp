// Residuals scaled as in LAPACK's own test suite, where eps is the unit roundoff. A result passes
// when its ratio is below `ratio_limit`; NaN does not pass.
#pragma once

#include "reference/matrix.hpp"

namespace shoal::reference {

inline constexpr double ratio_limit = 30;

/// The worst |b - a x| / (|a| |x| eps) over the columns (xPOT02, xTRT02).
double solve_ratio(const matrix& a, const matrix& b, const matrix& x, scalar_type type);

/// |a - left right| / (m |a| eps) (xPOT01, xQRT01).
double factor_ratio(const matrix& a, const matrix& left, const matrix& right, scalar_type type);

/// |I - q^H q| / (m eps) (xQRT01).
double orthogonality_ratio(const matrix& q, scalar_type type);

/// The worst |a^H (b - a x)| / (|a^H| (|b| + |a| |x|) eps) over the columns. This is xQRT17 with
/// the term in x that an ill-conditioned a calls for, and without its allowance of max(m, n), under
/// which x = 0 would pass for a long problem in float.
double least_squares_ratio(const matrix& a, const matrix& b, const matrix& x, scalar_type type);

}  // namespace shoal::reference
