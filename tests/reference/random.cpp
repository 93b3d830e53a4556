#include "reference/random.hpp"

#include <cmath>

#include "reference/lapack.hpp"

namespace shoal::reference {

index_t generator::between(index_t low, index_t high) {
  return std::uniform_int_distribution<index_t>(low, high)(bits_);
}

matrix generator::normal(index_t rows, index_t cols) {
  std::normal_distribution<double> draw;
  matrix a(rows, cols);
  for (number& z : a.entries()) z = {draw(bits_), draw(bits_)};
  return a.rounded_to(type_);
}

matrix generator::scaled_basis(index_t rows, index_t rank, double condition) {
  if (rank == 0) return {rows, 0};
  matrix basis = lapack_qr(normal(rows, rank)).q;
  for (index_t j = 1; j < rank; ++j) {
    const double length =
        std::pow(condition, -static_cast<double>(j) / static_cast<double>(rank - 1));
    for (index_t i = 0; i < rows; ++i) basis(i, j) *= length;
  }
  return basis;
}

matrix generator::conditioned(index_t rows, index_t cols, index_t rank, double condition) {
  const matrix left = scaled_basis(rows, rank, condition);
  return (left * scaled_basis(cols, rank, 1).adjoint()).rounded_to(type_);
}

matrix generator::spd(index_t n, double condition) {
  const matrix root = scaled_basis(n, n, std::sqrt(condition));
  matrix a = (root * root.adjoint()).rounded_to(type_);
  for (index_t j = 0; j < n; ++j) {
    a(j, j) = a(j, j).real();
    for (index_t i = 0; i < j; ++i) a(i, j) = std::conj(a(j, i));
  }
  return a;
}

}  // namespace shoal::reference
