#include "support/emulated_steps.hpp"

#include <algorithm>
#include <vector>

#include "shoal/steps/regression_merges.hpp"

namespace shoal::testing {
namespace {

using namespace detail;

struct launcher {
  emulated_steps& on;
  const staged::any_step& work;
  index_t problems;
  turn_order order;

  /// Runs the step if it is the one asked for.
  template <class Step, class T = double>
  bool as() const {
    if (work.name != Step::name) return false;
    Step step{};
    std::memcpy(static_cast<void*>(&step), work.arguments, sizeof(Step));
    const index_t blocks = std::min<index_t>(problems * work.parts, 3);
    const index_t bytes = work.needs_workspace() ? work.group_bytes : 0;
    const auto memory = on.allocate(bytes);
    block_scratch scratch;
    const step_launch shape{problems, work.parts, nullptr, bytes};
    emulate(blocks, Step::lanes, order, [&] {
      if constexpr (Step::lanes == warp_size) {
        run_step<T, emulated_machine>(emulated_lanes<warp_size>{}, step, shape, memory.get());
      } else {
        run_step<T, emulated_machine>(emulated_block<Step::lanes>(scratch), step, shape,
                                      memory.get());
      }
    });
    return true;
  }

  template <class T>
  bool typed() const {
    constexpr index_t cols = emulated_steps::team_cols;
    constexpr index_t lanes = emulated_steps::team_lanes;
    if (work.needs_workspace()) {
      return as<record_design<>, T>() || as<fit_rows<>, T>() || as<factor_segments<>, T>() ||
             as<fit_factors, T>() || as<describe_rows, T>();
    }
    if (work.sizes[0] != cols || work.sizes[1] != lanes) return false;
    if constexpr (same<T, float>) {
      if (work.sizes[2] == 0 && as<record_design<cols, lanes, 0>, T>()) return true;
    }
    constexpr index_t plain = fact::unshared + fact::unweighted + fact::in_order + fact::no_ridge +
                              fact::intercept + fact::packed_x + fact::contiguous_y;
    if (work.sizes[2] == plain && as<fit_rows<cols, lanes, plain>, T>()) return true;
    return as<record_design<cols, lanes>, T>() || as<fit_rows<cols, lanes>, T>() ||
           as<factor_segments<cols, lanes>, T>();
  }
};

}  // namespace

std::shared_ptr<void> emulated_steps::allocate(index_t bytes) {
  const auto memory = std::make_shared<std::vector<unsigned char>>(bytes, 0xff);
  return {memory, memory->data()};
}

void emulated_steps::clear(void* data, index_t bytes) { std::memset(data, 0, bytes); }

void emulated_steps::launch(const staged::any_step& work, index_t problems) {
  const launcher run{*this, work, problems, order_};
  if (run.as<check_groups>() || run.as<find_owners>() || run.as<merge_segments>() ||
      run.as<merge_problems>() ||
      (work.type == scalar_type::f32 ? run.typed<float>() : run.typed<double>())) {
    return;
  }
  throw emulation_error("no emulated kernel for " + std::string(work.name));
}

}  // namespace shoal::testing
