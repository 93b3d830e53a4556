// What it takes to run steps: a back end's memory and launches, and a step without its type.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "batch/job.hpp"
#include "shoal/steps/step.hpp"

namespace shoal::detail::staged {

struct any_step {
  const void* arguments;
  std::string_view name;
  scalar_type type;
  int lanes;
  index_t parts;
  /// Takes items [first, last) on the CPU.
  void (*run_here)(const void* arguments, index_t first, index_t last, workspace space);
  bool is_heavy = false, spans_grid = false;
  index_t group_bytes = 0, thread_bytes = 0;  ///< The workspace of `lanes` threads, and of one.
  /// The GPU's template arguments, if it takes any. With a first that is not 0 it needs no
  /// workspace.
  std::vector<index_t> sizes = {};
  int most_registers = 0;  ///< For a thread of the GPU; 0 leaves it to the compiler.
  /// Of global memory, for all groups together, unless one block alone needs more.
  index_t most_workspace_bytes = unbounded;
  std::string_view header = "steps/all";  ///< Where the GPU's compiler finds it.
  int threads = 0;                        ///< In a block of the GPU; 0 leaves it to the back end.
  bool always_in_workspace = false;       ///< Whatever its `sizes`.

  bool needs_workspace() const {
    return always_in_workspace || sizes.empty() || sizes.front() == 0;
  }
};

/// A power of two that is no less than either, so that many sizes share a kernel.
inline index_t bound_of(index_t size, index_t least) {
  return static_cast<index_t>(std::bit_ceil<std::size_t>(std::max(size, least)));
}

/// On the GPU every call only queues work.
class runner {
 public:
  virtual ~runner() = default;

  virtual std::shared_ptr<void> allocate(index_t bytes) = 0;
  virtual void clear(void* data, index_t bytes) = 0;
  virtual void launch(const any_step& work, index_t problems) = 0;
};

struct lone_thread {
  workspace space;
  index_t rank = 0, size = 1;
  void sync(unsigned long long* /*arrivals*/, index_t /*blocks*/ = 1) const {}
};

template <class Step>
index_t parts_of([[maybe_unused]] const Step& work) {
  if constexpr (requires { work.parts(); }) {
    return work.parts();
  } else {
    return 1;
  }
}

template <class T, class Step>
void run_here(const void* arguments, index_t first, index_t last, workspace space) {
  const Step work = *static_cast<const Step*>(arguments);
  const index_t parts = parts_of(work);
  if constexpr (grid_step<Step>) {
    work.template run<T>(thread{}, lone_thread{space}, (last - first) / parts);
  } else {
    for (index_t i = first; i < last; ++i)
      work.template run<T>(thread{}, task{i / parts, i % parts, space});
  }
}

template <class T, class Step>
any_step erase_as(const Step& work, scalar_type type) {
  any_step erased{&work, Step::name, type, Step::lanes, parts_of(work), run_here<T, Step>};
  erased.is_heavy = requires { Step::is_heavy; };
  if constexpr (requires { Step::header; }) erased.header = Step::header;
  erased.spans_grid = grid_step<Step>;
  if constexpr (requires { &Step::workspace_bytes; }) {
    erased.group_bytes = work.workspace_bytes(Step::lanes, sizeof(T));
    erased.thread_bytes = work.workspace_bytes(1, sizeof(T));
  }
  return erased;
}

/// For a step that takes float or double.
template <class Step>
any_step erase_real(const Step& work, scalar_type type) {
  return type == scalar_type::f32 ? erase_as<float>(work, type) : erase_as<double>(work, type);
}

}  // namespace shoal::detail::staged
