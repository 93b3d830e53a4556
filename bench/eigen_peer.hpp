// Eigen with fixed sizes on a row of column-major doubles, one problem at a time.
#pragma once

#include "rows.hpp"

namespace shoal::bench {

/// Whether Eigen has a fixed-size build of the row.
bool eigen_takes(const row& r);
void eigen_solve(const row& r, const double* a, const double* b, double* x);

}  // namespace shoal::bench
