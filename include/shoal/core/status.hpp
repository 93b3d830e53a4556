// What became of one problem.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal {

// clang-format off
/// A failed problem's floating-point results are NaN, but wrong sizes or workspace write nothing.
enum class [[nodiscard]] status : int {
  ok = 0,
  not_positive_definite = 1,
  singular = 2,          ///< A pivot is zero.
  not_finite = 3,        ///< An entry that was read is Inf or NaN, or the solution overflowed.
  not_converged = 4,
  too_few_rows = 5,
  invalid_argument = 6,  ///< A pivot is no row; or, in a kernel, sizes or workspace are wrong.
};
// clang-format on

SHOAL_FN constexpr const char* name(status s) {
  switch (s) {
    case status::ok:
      return "ok";
    case status::not_positive_definite:
      return "not_positive_definite";
    case status::singular:
      return "singular";
    case status::not_finite:
      return "not_finite";
    case status::not_converged:
      return "not_converged";
    case status::too_few_rows:
      return "too_few_rows";
    case status::invalid_argument:
      return "invalid_argument";
  }
  return "unknown";
}

namespace detail {

/// Left by a fast kernel on a problem that a second kernel must take. Callers never see it.
inline constexpr status pending = static_cast<status>(-1);

/// A status as masks, so that one value describes every problem of a SIMD pack.
template <class Mask>
struct verdict {
  Mask not_finite{false};
  Mask broke_down{false};         ///< The routine's own failure; `not_finite` takes precedence.
  status breakdown = status::ok;  ///< What that failure is called.

  SHOAL_FN Mask failed() const { return not_finite || broke_down; }
};

template <class Mask>
SHOAL_FN verdict<Mask> breakdown_if(Mask failed, status why) {
  return {.broke_down = failed, .breakdown = why};
}

SHOAL_FN status status_of(const verdict<bool>& v) {
  if (v.not_finite) return status::not_finite;
  return v.broke_down ? v.breakdown : status::ok;
}

}  // namespace detail
}  // namespace shoal
