// Regression statistics by their textbook formulas, over LAPACK and Boost.Math.
#pragma once

#include <vector>

#include "shoal/regress.hpp"

namespace shoal::reference {

struct table {
  std::vector<std::vector<double>> x;  ///< Column by column, without the intercept's.
  std::vector<double> y;
  std::vector<double> weights = {};  ///< Empty for none.

  index_t rows() const { return std::ssize(y); }
};

struct fit {
  status outcome = status::ok;
  int rank = 0;
  index_t nobs = 0, df_resid = 0;
  double r2 = 0, adj_r2 = 0, f = 0, rss = 0;
  std::vector<double> coef, std_error, t, p, cov, fitted, resid, leverage;
};

/// For a table whose complete rows have full rank.
fit textbook_fit(const table& data, const regression_options& options = {},
                 standard_errors errors = standard_errors::classical);

double student_two_sided(double t, double df);

}  // namespace shoal::reference
