#include "support/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

double column_length(const matrix& a, index_t j) {
  // Over many rows a sum in double would be less accurate than the results that it judges.
  long double sum = 0;
  for (index_t i = 0; i < a.rows(); ++i) sum += std::norm(a(i, j));
  return static_cast<double>(std::sqrt(sum));
}

double frobenius(const matrix& a) { return column_length(matrix::column(a.entries()), 0); }

}  // namespace

void expect_lapack_least_squares(const request& asked, const answer& got, scalar_type type) {
  const double eps = reference::epsilon(type);
  for (std::size_t p = 0; p < asked.a.size(); ++p) {
    SCOPED_TRACE("problem " + std::to_string(p));
    const matrix& a = asked.a[p];
    const matrix& b = asked.b[p];
    const index_t rows = reference::is_single(type) ? std::min<index_t>(a.rows(), 64) : a.rows();
    const double rcond =
        asked.rcond < 0 ? eps * static_cast<double>(std::max(rows, a.cols())) : asked.rcond;
    const auto expected = reference::lapack_lstsq(a, b, rcond);
    EXPECT_EQ(got.statuses[p], status::ok);
    EXPECT_EQ(got.ranks[p], expected.rank);
    // A cut-off of the caller's leaves a^H r as large as what it cuts off.
    if (asked.rcond < 0) {
      EXPECT_LT(reference::least_squares_ratio(a, b, got.x[p], type), ratio_limit);
    }

    const matrix residual = b - a * expected.x;
    const matrix difference = got.x[p] - expected.x;
    const double size = frobenius(a);
    const double unit = ratio_limit * eps / 2;
    for (index_t j = 0; j < b.cols(); ++j) {
      const double r = column_length(residual, j);
      const double x = column_length(expected.x, j);
      const double bound = expected.rank == 0 ? 0 : x + expected.condition * r / size;
      EXPECT_LE(column_length(difference, j), unit * expected.condition * bound) << "column " << j;
      EXPECT_NEAR(std::sqrt(got.y[p](0, j).real()), r, unit * (column_length(b, j) + size * x));
    }
  }
}

}  // namespace shoal::testing
