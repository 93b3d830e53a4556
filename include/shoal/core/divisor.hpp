// Many divisions by one number, for the price of one.
#pragma once

#include "shoal/core/scalar.hpp"

namespace shoal::detail {

/// Multiplies by the reciprocal and corrects the product once. A real quotient that is
/// representable then comes out exact, so that equal rows of a matrix cancel to zero.
template <class T>
class divisor {
  using R = real_t<T>;

 public:
  SHOAL_FN explicit divisor(T value)
      // The reciprocal of a subnormal number would overflow.
      : scale_(
            select(largest_part(value) < R(limits_of<T>::tiny), R(1 / limits_of<T>::small), R(1))),
        value_(value * scale_),
        inverse_(divide(T(1), value_)) {}

  SHOAL_FN T operator()(T dividend) const {
    const T scaled = dividend * scale_;
    const T quotient = scaled * inverse_;
    return multiply_add(multiply_add(-quotient, value_, scaled), inverse_, quotient);
  }

 private:
  R scale_;
  T value_;
  T inverse_;
};

}  // namespace shoal::detail
