// Two-sided p-values of Student's t distribution.
//
// With a = df / 2, x = df / (df + t^2) and y = 1 - x, the p-value is the incomplete beta function
// I_x(a, 1/2). Near t = 0 it is one minus a power series in y, and in the tails Gauss's continued
// fraction in x / y. Both have only positive terms, so neither cancels, however large df is.
#pragma once

#include "shoal/core/divisor.hpp"
#include "shoal/core/elementary.hpp"

namespace shoal::detail {

template <class R>
class student {
 public:
  /// df is at least 1.
  SHOAL_FN explicit student(R df) : a_(df / 2), unit_(rsqrt(df)) {
    // Gamma(a + 1/2) / Gamma(a), by Stirling's series at an argument where that is exact.
    R a = a_;
    R above(1);
    R below(1);
    SHOAL_ROLLED
    for (int i = 0; i < 16 && a < R(16); ++i, a += 1) {
      above *= a;
      below *= a + R(0.5);
    }
    const R u = 1 / a;
    const R v = u * u;
    const R high = R(-1.0 / 640) + v * (R(17.0 / 14336) - v * R(31.0 / 18432));
    const R correction = u * (R(-1.0 / 8) + v * (R(1.0 / 192) + v * high));
    constexpr double inverse_pi = 0.31830988618379067154;
    inverse_beta_ = sqrt(a * R(inverse_pi)) * exp(correction) * (above / below);
  }

  /// The probability of a statistic at least as far from 0 as t. NaN for NaN.
  SHOAL_FN R two_sided(R t) const {
    const R u = abs(t) * unit_;
    const R odds = u * u;  // y / x
    const bool vast = u > 1 / limits<R>::epsilon;
    const R y = vast ? R(1) : odds / (1 + odds);
    const R front = exp(-a_ * (vast ? 2 * log(u) : log1p(odds))) * sqrt(y) * inverse_beta_;
    // The subtraction loses the digits that the p-value lacks, so float leaves the series sooner.
    if (u < 1 && abs(t) < R(same<R, float> ? 2 : 3)) return 1 - 2 * front * series(y);
    return front / (a_ * y) * fraction(1 / odds);
  }

 private:
  /// Twice what either expansion needs.
  static constexpr int most_terms = 160;

  /// 2F1(a + 1/2, 1; 3/2; y)
  SHOAL_FN R series(R y) const {
    R term(1);
    R sum(1);
    R k(0.5);
    SHOAL_ROLLED
    for (int i = 0; i < most_terms && term > limits<R>::epsilon / 4 * sum; ++i, k += 1) {
      term *= (a_ + k) * y * rough_reciprocal(k + 1);
      sum += term;
    }
    return sum;
  }

  /// 2F1(1, 1/2; a + 1; -z), as a sum of the differences between convergents.
  SHOAL_FN R fraction(R z) const {
    R ratio(1);
    R change(1);
    R sum(1);
    SHOAL_ROLLED
    for (int i = 1; i < most_terms && abs(change) > limits<R>::epsilon / 2 * sum; ++i) {
      const R half = R(i) / 2;
      const R above = half * (a_ + half - R(0.5)) * z * ratio;
      const R below = (a_ + R(i - 1)) * (a_ + R(i));
      const R inverse = rough_reciprocal(above + below);
      ratio = below * inverse;
      change *= -above * inverse;
      sum += change;
    }
    return sum;
  }

  R a_;
  R unit_;
  R inverse_beta_;  ///< 1 / B(a, 1/2)
};

}  // namespace shoal::detail
