// The steps of a regression as the GPU would launch them, on the emulated machine.
#pragma once

#include "staged/runner.hpp"
#include "support/emulator.hpp"

namespace shoal::testing {

/// Its memory starts as NaN.
class emulated_steps final : public detail::staged::runner {
 public:
  /// The one kernel in registers that it has.
  static constexpr index_t team_cols = 5;
  static constexpr int team_lanes = 4;

  explicit emulated_steps(turn_order order) : order_(order) {}

  std::shared_ptr<void> allocate(index_t bytes) override;
  void clear(void* data, index_t bytes) override;
  void launch(const detail::staged::any_step& work, index_t problems) override;

 private:
  turn_order order_;
};

}  // namespace shoal::testing
