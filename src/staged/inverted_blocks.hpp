// Division by a large upper triangle through the inverses of its diagonal blocks. cuBLAS spends
// most of a narrow solve waiting on the diagonal, and this needs only products. Its backward error
// grows with the blocks' condition numbers, so it serves for bounds and not for solutions.
#pragma once

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

class inverted_blocks {
 public:
  static constexpr index_t least_room = 128;

  /// `room` is column-major, with r's rows and from `least_room` to as many columns.
  inverted_blocks(wave& w, const matrices& r, const matrices& room);

  /// The part of the room that is left for b.
  const matrices& spare() const { return spare_; }

  /// b := t^-1 b, or t^-H b, where t is as much of the triangle's top left as b has rows.
  void divide(const matrices& b, bool adjoint) const;

 private:
  wave& w_;
  matrices r_, inverses_, spare_;
  matrices held_;  ///< A block's rows of b.
};

}  // namespace shoal::detail::staged
