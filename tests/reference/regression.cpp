#include "reference/regression.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "reference/lapack.hpp"

namespace shoal::reference {
namespace {

/// The design, and the weighted system with zeros for the rows left out and the penalty below.
struct weighted_system {
  matrix design, a, b;
  std::vector<double> weights;
  index_t nobs = 0;

  weighted_system(const table& data, const regression_options& options) : weights(data.rows()) {
    const index_t m = data.rows();
    const index_t first = options.intercept ? 1 : 0;
    const index_t n = std::ssize(data.x) + first;
    design = matrix(m, n, 1);
    a = matrix(m + n, n);
    b = matrix(m + n, 1);
    for (index_t i = 0; i < m; ++i) {
      const double weight = data.weights.empty() ? 1 : data.weights[i];
      bool missing = !(weight > 0) || std::isnan(data.y[i]);
      for (index_t j = first; j < n; ++j) {
        design(i, j) = data.x[j - first][i];
        missing = missing || std::isnan(data.x[j - first][i]);
      }
      if (missing) continue;
      ++nobs;
      weights[i] = weight;
      b(i) = std::sqrt(weight) * data.y[i];
      for (index_t j = 0; j < n; ++j) a(i, j) = std::sqrt(weight) * design(i, j);
    }
    for (index_t j = first; j < n; ++j) a(m + j, j) = std::sqrt(options.ridge);
  }
};

double total_squares(const table& data, const std::vector<double>& weights, bool centred) {
  long double sum = 0;
  long double weight = 0;
  long double squares = 0;
  for (index_t i = 0; i < data.rows() && centred; ++i) {
    if (weights[i] > 0) sum += weights[i] * data.y[i];
    weight += weights[i];
  }
  const long double mean = centred ? sum / weight : 0;
  for (index_t i = 0; i < data.rows(); ++i) {
    if (weights[i] > 0) squares += weights[i] * (data.y[i] - mean) * (data.y[i] - mean);
  }
  return static_cast<double>(squares);
}

/// LAPACK's coefficients are off by ten roundings or so, which a small F magnifies. One correction
/// from the gradient in extended precision removes that. `inverse` is that of the R factor.
matrix refined(const matrix& coef, const weighted_system& s, const matrix& inverse) {
  std::vector<long double> sums(s.a.cols());
  for (index_t i = 0; i < s.a.rows(); ++i) {
    const auto entry = [&](index_t j) -> long double { return s.a(i, j).real(); };
    long double residual = s.b(i).real();
    for (index_t j = 0; j < s.a.cols(); ++j) residual -= entry(j) * coef(j).real();
    for (index_t j = 0; j < s.a.cols(); ++j) sums[j] += entry(j) * residual;
  }
  matrix gradient(s.a.cols(), 1);
  for (index_t j = 0; j < s.a.cols(); ++j) gradient(j) = -static_cast<double>(sums[j]);
  return coef - inverse * (inverse.adjoint() * gradient);
}

}  // namespace

double student_two_sided(double t, double df) {
  if (std::isnan(t)) return t;
  return 2 * cdf(complement(boost::math::students_t(df), std::abs(t)));
}

fit textbook_fit(const table& data, const regression_options& options, standard_errors errors) {
  const weighted_system s(data, options);
  const index_t n = s.a.cols();
  const matrix inverse = lapack_lstsq(lapack_qr(s.a).r, matrix::identity(n), 0).x;
  const matrix coef = refined(lapack_lstsq(s.a, s.b, 0).x, s, inverse);
  const matrix fitted = s.design * coef;
  const matrix q = s.a * inverse;
  matrix influence = q * inverse.adjoint();

  fit out;
  for (index_t i = 0; i < influence.rows(); ++i) {
    const bool kept = i < data.rows() && s.weights[i] > 0;
    const double residual = kept ? (data.y[i] - fitted(i).real()) * std::sqrt(s.weights[i]) : 0;
    double leverage = kept ? 0 : NAN;
    for (index_t j = 0; j < n; ++j) {
      leverage += std::norm(q(i, j));
      influence(i, j) *= residual;
    }
    out.rss += residual * residual;
    if (i >= data.rows()) continue;
    out.fitted.push_back(fitted(i).real());
    out.resid.push_back(data.y[i] - fitted(i).real());
    out.leverage.push_back(leverage);
  }

  out.rank = static_cast<int>(n);
  out.nobs = s.nobs;
  out.df_resid = std::max<index_t>(s.nobs - n, 0);
  const double df = options.ridge > 0 || s.nobs == n ? NAN : static_cast<double>(s.nobs - n);
  const double intercepts = options.intercept ? 1 : 0;
  const double total = total_squares(data, s.weights, options.intercept);
  out.r2 = 1 - out.rss / total;
  out.adj_r2 = 1 - (1 - out.r2) * (static_cast<double>(s.nobs) - intercepts) / df;
  const double explained = total_squares({{}, out.fitted}, s.weights, options.intercept);
  out.f = explained / (static_cast<double>(n) - intercepts) / (out.rss / df);
  const matrix cov = errors == standard_errors::hc1
                         ? influence.adjoint() * influence * (static_cast<double>(s.nobs) / df)
                         : inverse * inverse.adjoint() * (out.rss / df);
  for (const number entry : cov.entries()) out.cov.push_back(entry.real());
  for (index_t j = 0; j < n; ++j) {
    out.coef.push_back(coef(j).real());
    out.std_error.push_back(std::sqrt(cov(j, j).real()));
    out.t.push_back(out.coef[j] / out.std_error[j]);
    out.p.push_back(student_two_sided(out.t[j], df));
  }
  return out;
}

}  // namespace shoal::reference
