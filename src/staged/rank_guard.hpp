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
  /// r is the upper triangle to test, by one of the next two. Keeps the sides c.
  rank_guard(wave& w, const matrices& r, const matrices& c);

  /// `room` is for some of r's columns.
  void test_by_inverse(const matrices& room);
  /// Overwrites what is below the diagonal of `room`, which is r's size and may be r.
  void test_by_cholesky(const matrices& room);
  bool suits_cholesky() const;

  /// For the problems in doubt.
  void copy(copy_entries work);

  /// Whether `settle` will call LAPACK's SVD, which takes only a square.
  bool needs_lapack() const;

  /// x := m^+ c, where x has the result of substitution. m lies by rows, and is overwritten. Adds
  /// the residuals that rank loss leaves to rss.
  void settle(const matrices& m, const matrices& x, const matrices& rss);

 private:
  void test(test_rank work);

  wave& w_;
  double rcond_;
  rotation_state state_;
  matrices r_, squares_, c_;
};

}  // namespace shoal::detail::staged
