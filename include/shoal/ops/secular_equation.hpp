// The eigenvalues of diag(poles) + z z^T, which are the roots of 1 + sum z_i^2 / (pole_i - x), and
// the z for which computed roots are exact (Gu and Eisenstat; LAPACK: laed4, lasd4).
//
// Nothing is deflated, so that every root takes the same steps. Instead no z_i is zero, and pole i
// is shifted by i * `spacing`, which is kept apart from its stored value. That is far below the
// rounding errors of a problem scaled to about 1, yet keeps equal poles apart, and their
// differences stay accurate.
#pragma once

#include "shoal/core/divisor.hpp"

namespace shoal::detail {

struct alignas(16) secular_pole {
  double stored, shift;

  SHOAL_FN double value() const { return stored + shift; }
};

/// Pole i and root i, which lies between it and the next pole.
struct secular_term {
  secular_pole pole;
  double z;
  secular_pole origin = {};  ///< The nearer of the root's two poles.
  double offset = 0;         ///< Of the root from its origin, in the variable of the equation.
};

class secular_equation {
 public:
  /// With these two, the squares of z / offset stay within range.
  static constexpr double least_z = 0x1p-150, spacing = 0x1p-90;

  /// The stored poles ascend. If `squared`, they and the roots are singular values, and the
  /// equation is in their squares.
  SHOAL_FN secular_equation(secular_term* terms, int count, bool squared)
      : terms_(terms), count_(count), squared_(squared) {}

  /// z / (pole - root): the entry of the root's eigenvector, or right singular vector, that belongs
  /// to this pole.
  SHOAL_FN double entry(secular_pole pole, double z, const secular_term& root) const {
    return z * rough_reciprocal(distance(pole, root));
  }
  /// The entry of the left singular vector that goes with such an entry of the right one.
  static SHOAL_FN double left_entry(secular_pole pole, double entry) {
    return pole.shift == 0 ? -1 : entry * pole.value();
  }

  /// They ascend with j.
  SHOAL_FN double root(int j) const {
    const secular_pole origin = terms_[j].origin;
    double offset = terms_[j].offset;
    if (squared_) offset /= origin.value() + sqrt(add_square(origin.value(), offset));
    const double value = origin.stored + (origin.shift + offset);
    return abs(value) < least_root ? 0 : value;
  }

  /// Sets the origin and offset of root j, and returns how many evaluations that took.
  SHOAL_FN int solve(int j) const {
    const bool last = j == count_ - 1;
    const double width = last ? 2 * squared_length() : gap(terms_[j + 1].pole, terms_[j].pole);
    search s{j, 1, width, width / 2};
    values at = evaluate(s);
    if (!last && at.total < 0) {
      s = {j + 1, -1, width, width / 2};
      at = evaluate(s);
    }

    const double tolerance = (2 + sqrt(double(count_))) * limits<double>::epsilon;
    double low = square(terms_[s.origin].z) / (2 + 2 * at.ahead);
    double high = s.x;
    bool lumped = true;
    int tries = 1;
    SHOAL_ROLLED
    for (; tries < most_tries && abs(at.total) > tolerance * at.size; ++tries) {
      (at.total > 0 ? high : low) = s.x;
      double next = estimate(s, at, lumped);
      if (!(low < next && next < high)) next = estimate(s, at, !lumped);
      const bool slow = tries > patience && tries % 2 == 0;
      if (slow || !(low < next && next < high)) next = sqrt(low) * sqrt(high);
      if (!(low < next && next < high)) break;
      const double before = at.total;
      s.x = next;
      at = evaluate(s);
      if (at.total / before > 0.1) lumped = !lumped;
    }
    terms_[j].origin = terms_[s.origin].pole;
    terms_[j].offset = s.sign * s.x;
    return tries;
  }

  /// Once every root is known. With these in place of z, the eigenvectors are orthogonal.
  SHOAL_FN double fitted_z(int i) const {
    const secular_pole pole = terms_[i].pole;
    double product = 1;
    SHOAL_INTERLEAVED
    for (int j = 0; j < count_; ++j) {
      const double ratio = distance(pole, terms_[j]) * rough_reciprocal(gap(pole, terms_[j].pole));
      product *= j == i ? 1 : ratio;
    }
    const double size = sqrt(-product * distance(pole, terms_[i]));
    return terms_[i].z < 0 ? -size : size;
  }

 private:
  /// What `spacing` and `least_z` can make of a zero.
  static constexpr double least_root = 0x1p-70;
  /// After `patience` tries every other one bisects, and 64 bisections exhaust any interval.
  static constexpr int patience = 16, most_tries = patience + 2 * 64;

  /// The root is sought at a distance x from its origin, in the direction `sign`, where the next
  /// pole is `width` away.
  struct search {
    int origin;
    double sign, width, x;
  };
  /// Of the function times `sign`, which rises with x. The slopes leave out the origin.
  struct values {
    double total, size, ahead, slope_ahead, slope_behind;
  };

  static SHOAL_FN double square(double x) { return x * x; }

  SHOAL_FN double gap(secular_pole a, secular_pole b) const {
    const double difference = (a.stored - b.stored) + (a.shift - b.shift);
    return squared_ ? difference * (a.value() + b.value()) : difference;
  }
  SHOAL_FN double distance(secular_pole pole, const secular_term& root) const {
    return gap(pole, root.origin) - root.offset;
  }

  SHOAL_FN double squared_length() const {
    double sum = 0;
    SHOAL_INTERLEAVED
    for (int i = 0; i < count_; ++i) sum = add_square(terms_[i].z, sum);
    return sum;
  }

  SHOAL_FN values evaluate(const search& s) const {
    values at{};
    double behind = 0;
    const secular_pole origin = terms_[s.origin].pole;
    SHOAL_INTERLEAVED
    for (int i = 0; i < count_; ++i) {
      const double z = terms_[i].z;
      const double ratio = z * rough_reciprocal(s.sign * gap(terms_[i].pole, origin) - s.x);
      const double term = z * ratio;
      const double slope = i == s.origin ? 0 : ratio * ratio;
      if (term > 0) {
        at.ahead += term;
        at.slope_ahead += slope;
      } else {
        behind += term;
        at.slope_behind += slope;
      }
    }
    at.total = s.sign + at.ahead + behind;
    at.size = 1 + at.ahead - behind;
    return at;
  }

  /// The root of c - near / x + far / (width - x), fitted in value and slope. The poles behind the
  /// origin are `lumped` with it, which suits a cluster, or else with the pole ahead, which suits a
  /// root that is much nearer to its origin than they are.
  SHOAL_FN double estimate(const search& s, const values& at, bool lumped) const {
    const double rest = s.width - s.x;
    const double near = square(terms_[s.origin].z) + (lumped ? at.slope_behind * s.x * s.x : 0);
    const double far = (at.slope_ahead + (lumped ? 0 : at.slope_behind)) * rest * rest;
    const double c = at.total + near / s.x - far / rest;
    const double sum = c * s.width + far + near;
    const double radical = sqrt(square(c * s.width + far - near) + 4 * near * far);
    return sum > 0 ? 2 * near / (sum + radical) * s.width : (sum - radical) / (2 * c);
  }

  secular_term* terms_;
  int count_;
  bool squared_;
};

}  // namespace shoal::detail
