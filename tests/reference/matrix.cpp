#include "reference/matrix.hpp"

#include <cblas.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <stdexcept>

namespace shoal::reference {

matrix::matrix(index_t rows, index_t cols, number fill)
    : rows_(rows), cols_(cols), entries_(rows * cols, fill) {}

matrix::matrix(std::initializer_list<std::initializer_list<number>> rows)
    : matrix(std::ssize(rows), std::ssize(*rows.begin())) {
  for (index_t i = 0; i < rows_; ++i) {
    for (index_t j = 0; j < cols_; ++j) (*this)(i, j) = std::data(std::data(rows)[i])[j];
  }
}

matrix matrix::column(const std::vector<number>& entries) {
  matrix a(std::ssize(entries), 1);
  a.entries_ = entries;
  return a;
}

matrix matrix::identity(index_t n) {
  matrix a(n, n);
  for (index_t i = 0; i < n; ++i) a(i, i) = 1;
  return a;
}

matrix matrix::adjoint() const {
  matrix a(cols_, rows_);
  for (index_t j = 0; j < cols_; ++j) {
    for (index_t i = 0; i < rows_; ++i) a(j, i) = std::conj((*this)(i, j));
  }
  return a;
}

matrix matrix::block(index_t row, index_t col, index_t rows, index_t cols) const {
  matrix a(rows, cols);
  for (index_t j = 0; j < cols; ++j) {
    for (index_t i = 0; i < rows; ++i) a(i, j) = (*this)(row + i, col + j);
  }
  return a;
}

matrix matrix::only(detail::part kept, number fill) const {
  matrix a = *this;
  for (index_t j = 0; j < cols_; ++j) {
    for (index_t i = 0; i < rows_; ++i) {
      if ((kept == detail::part::lower && i < j) || (kept == detail::part::upper && i > j)) {
        a(i, j) = fill;
      }
    }
  }
  return a;
}

matrix matrix::rounded_to(scalar_type type) const {
  // Through a volatile, because GCC 12's vectoriser drops a round trip of two floats.
  const auto round = [&](double value) {
    const volatile auto single = static_cast<float>(value);
    return is_single(type) ? double{single} : value;
  };
  matrix a = *this;
  for (number& z : a.entries_) z = {round(z.real()), is_real(type) ? 0 : round(z.imag())};
  return a;
}

double matrix::norm() const {
  double largest = 0;
  for (index_t j = 0; j < cols_; ++j) {
    double sum = 0;
    for (index_t i = 0; i < rows_; ++i) sum += std::abs((*this)(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

bool matrix::all_nan() const {
  return std::all_of(entries_.begin(), entries_.end(),
                     [](number z) { return std::isnan(z.real()); });
}

matrix operator*(const matrix& a, const matrix& b) {
  if (a.cols() != b.rows()) throw std::invalid_argument("product of mismatched matrices");
  matrix c(a.rows(), b.cols());
  if (c.entries().empty() || a.cols() == 0) return c;
  const number one = 1;
  const number zero = 0;
  const auto m = static_cast<int>(a.rows());
  const auto inner = static_cast<int>(a.cols());
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, static_cast<int>(b.cols()), inner, &one,
              a.entries().data(), m, b.entries().data(), inner, &zero, c.entries().data(), m);
  return c;
}

matrix operator*(matrix a, double factor) {
  for (number& z : a.entries()) z *= factor;
  return a;
}

matrix operator-(matrix a, const matrix& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    throw std::invalid_argument("difference of mismatched matrices");
  }
  std::transform(a.entries().begin(), a.entries().end(), b.entries().begin(), a.entries().begin(),
                 std::minus<>());
  return a;
}

std::string short_name(scalar_type type) {
  static constexpr std::array names{"f32", "f64", "c64", "c128"};
  return names.at(static_cast<std::size_t>(type));
}

std::ostream& operator<<(std::ostream& out, const matrix& a) {
  constexpr index_t shown = 6;
  out << a.rows() << " x " << a.cols();
  for (index_t i = 0; i < std::min(a.rows(), shown); ++i) {
    out << '\n';
    for (index_t j = 0; j < std::min(a.cols(), shown); ++j) out << ' ' << a(i, j);
  }
  return out;
}

}  // namespace shoal::reference
