#include "batch/region.hpp"

#include <algorithm>
#include <cstdlib>

namespace shoal::detail {

std::optional<region> region::of(const any_batch& v, index_t element_bytes) {
  constexpr index_t limit = index_t{1} << 60;
  region r;
  r.empty_ = v.count == 0 || v.rows == 0 || v.cols == 0;
  if (r.empty_) return r;
  r.low_ = reinterpret_cast<std::intptr_t>(v.data);
  r.element_bytes_ = r.span_ = element_bytes;
  r.axes_ = {{{v.count, v.batch_stride}, {v.rows, v.row_stride}, {v.cols, v.col_stride}}};
  for (axis& a : r.axes_) {
    if (a.size == 1) a.step = 0;
    index_t reach = 0;
    if (a.size > limit || __builtin_mul_overflow(a.step, element_bytes, &a.step) ||
        __builtin_mul_overflow(a.step, a.size - 1, &reach) || reach > limit || reach < -limit) {
      return std::nullopt;
    }
    r.low_ += std::min<index_t>(reach, 0);
    r.span_ += std::abs(reach);
    a.step = std::abs(a.step);
  }
  const auto order = [](axis& a, axis& b) {
    if (b.step < a.step) std::swap(a, b);
  };
  auto& [first, second, third] = r.axes_;
  order(first, second);
  order(second, third);
  order(first, second);
  return r;
}

bool region::may_repeat() const {
  index_t covered = element_bytes_;
  for (const axis& a : axes_) {
    if (a.size > 1 && a.step < covered) return true;
    covered += (a.size - 1) * a.step;
  }
  return false;
}

index_t region::span_within(index_t period) const {
  index_t span = element_bytes_;
  for (const axis& a : axes_) {
    if (a.step % period != 0) span += (a.size - 1) * a.step;
  }
  return span;
}

bool region::may_meet(const region& other) const {
  if (empty_ || other.empty_) return false;
  const index_t gap = other.low_ - low_;
  if (gap >= span_ || -gap >= other.span_) return false;

  // Modulo one of the strides, each region lies in an arc. Disjoint arcs prove disjoint regions.
  const auto separates = [&](const axis& a) {
    if (a.step == 0) return false;
    const index_t start = (gap % a.step + a.step) % a.step;
    return start >= span_within(a.step) && start + other.span_within(a.step) <= a.step;
  };
  return std::none_of(axes_.begin(), axes_.end(), separates) &&
         std::none_of(other.axes_.begin(), other.axes_.end(), separates);
}

}  // namespace shoal::detail
