// A plain matrix of complex doubles, which can hold the values of any of the four scalar types.
#pragma once

#include <complex>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

#include "batch/job.hpp"

namespace shoal::reference {

using detail::scalar_type;
using number = std::complex<double>;

class matrix {
 public:
  matrix() = default;
  matrix(index_t rows, index_t cols, number fill = 0);
  /// Row by row.
  matrix(std::initializer_list<std::initializer_list<number>> rows);
  static matrix column(const std::vector<number>& entries);
  static matrix identity(index_t n);

  index_t rows() const { return rows_; }
  index_t cols() const { return cols_; }
  number& operator()(index_t i, index_t j = 0) { return entries_[i + j * rows_]; }
  number operator()(index_t i, index_t j = 0) const { return entries_[i + j * rows_]; }
  /// Column by column.
  std::vector<number>& entries() { return entries_; }
  const std::vector<number>& entries() const { return entries_; }

  matrix adjoint() const;
  matrix block(index_t row, index_t col, index_t rows, index_t cols) const;
  /// With `fill` outside the given part.
  matrix only(detail::part kept, number fill = 0) const;
  matrix rounded_to(scalar_type type) const;

  /// The largest column sum; NaN if an entry is.
  double norm() const;
  bool all_nan() const;

  bool operator==(const matrix&) const = default;

 private:
  index_t rows_ = 0;
  index_t cols_ = 0;
  std::vector<number> entries_;
};

matrix operator*(const matrix& a, const matrix& b);
matrix operator*(matrix a, double factor);
matrix operator-(matrix a, const matrix& b);
std::ostream& operator<<(std::ostream& out, const matrix& a);

/// f32, f64, c64 or c128.
std::string short_name(scalar_type type);

inline bool is_real(scalar_type type) { return type == detail::real_type(type); }
inline bool is_single(scalar_type type) { return detail::real_type(type) == scalar_type::f32; }
inline double epsilon(scalar_type type) { return is_single(type) ? 0x1p-23 : 0x1p-52; }

}  // namespace shoal::reference
