// The rank of a large least-squares problem, from its triangular factor.
#pragma once

#include "shoal/steps/rank.hpp"
#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

/// The wave's `rcond`, or its default.
double cut_off(const wave& w);

/// Replaces the solutions of the problems whose rank is deficient. The host cannot know which are
/// in doubt, so it queues all the steps, and they pass over the rest.
class rank_guard {
 public:
  /// Tests the factor r, with `room` for some of its columns, and keeps the sides c.
  rank_guard(wave& w, const triangle& r, const matrices& room, const matrices& c);

  /// For the problems in doubt.
  void copy(copy_entries work);

  /// Whether `settle` will call LAPACK's SVD, which takes only a square.
  bool needs_lapack() const;

  /// x := m^+ c, where x has the result of substitution. m lies by rows, and is overwritten. Adds
  /// the residuals that rank loss leaves to rss.
  void settle(const matrices& m, const matrices& x, const matrices& rss);

 private:
  wave& w_;
  double rcond_;
  rotation_state state_;
  matrices c_;
};

}  // namespace shoal::detail::staged
