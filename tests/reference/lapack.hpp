// LAPACK's answers, in double precision.
#pragma once

#include "reference/matrix.hpp"

namespace shoal::reference {

matrix lapack_cholesky(matrix a);

struct qr_factors {
  matrix q, r;
};
qr_factors lapack_qr(matrix a);

struct least_squares {
  matrix x;
  int rank;
  double condition;  ///< Over the singular values that were kept.
};
least_squares lapack_lstsq(matrix a, const matrix& b, double rcond);

}  // namespace shoal::reference
