// The complex scalar. It has the layout of std::complex, cuda::std::complex and cuComplex.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal {

template <class R>
struct complex {
  using value_type = R;

  R re;
  R im;

  complex() = default;
  SHOAL_FN constexpr complex(R real_part, R imaginary_part = R(0))
      : re(real_part), im(imaginary_part) {}
  template <class Other>
  SHOAL_FN constexpr explicit complex(complex<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  SHOAL_FN constexpr R real() const { return re; }
  SHOAL_FN constexpr R imag() const { return im; }

  friend SHOAL_FN constexpr complex operator-(complex a) { return {-a.re, -a.im}; }
  friend SHOAL_FN constexpr complex operator+(complex a, complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend SHOAL_FN constexpr complex operator-(complex a, complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend SHOAL_FN constexpr complex operator*(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend SHOAL_FN constexpr complex operator*(complex a, R b) { return {a.re * b, a.im * b}; }
  friend SHOAL_FN constexpr complex operator*(R a, complex b) { return b * a; }
  friend SHOAL_FN constexpr bool operator==(complex a, complex b) {
    return a.re == b.re && a.im == b.im;
  }
};

}  // namespace shoal
