#include "reference/ratios.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::reference {
namespace {

double ratio(double error, double scale, scalar_type type) {
  return error == 0 ? 0 : error / scale / (epsilon(type) / 2);
}

double column_norm(const matrix& a, index_t j) { return a.block(0, j, a.rows(), 1).norm(); }

template <class Scale>
double worst_column(const matrix& error, scalar_type type, Scale scale) {
  double worst = 0;
  for (index_t j = 0; j < error.cols(); ++j) {
    const double one = ratio(column_norm(error, j), scale(j), type);
    if (std::isnan(one)) return one;
    worst = std::max(worst, one);
  }
  return worst;
}

}  // namespace

double solve_ratio(const matrix& a, const matrix& b, const matrix& x, scalar_type type) {
  const double size = a.norm();
  return worst_column(b - a * x, type, [&](index_t j) { return size * column_norm(x, j); });
}

double factor_ratio(const matrix& a, const matrix& left, const matrix& right, scalar_type type) {
  return ratio((a - left * right).norm(), static_cast<double>(a.rows()) * a.norm(), type);
}

double orthogonality_ratio(const matrix& q, scalar_type type) {
  return ratio((matrix::identity(q.cols()) - q.adjoint() * q).norm(), static_cast<double>(q.rows()),
               type);
}

double least_squares_ratio(const matrix& a, const matrix& b, const matrix& x, scalar_type type) {
  const double size = a.norm();

  const matrix adjoint = a.adjoint();
  const double adjoint_size = adjoint.norm();
  return worst_column(adjoint * (b - a * x), type, [&](index_t j) {
    return adjoint_size * (column_norm(b, j) + size * column_norm(x, j));
  });
}

}  // namespace shoal::reference
