// The launchers of a thread's last few jobs. A loop makes the same few calls again and again, and
// planning each anew would take half as long as a small solve does.
#pragma once

#include <array>
#include <optional>
#include <type_traits>

#include "cuda/launcher.hpp"

namespace shoal::detail::cuda {

class recent_launchers {
 public:
  /// Needs no destructor, so that a call made while the thread exits still finds it.
  static recent_launchers& of_this_thread() {
    thread_local recent_launchers mine;
    static_assert(std::is_trivially_destructible_v<recent_launchers>);
    return mine;
  }

  /// The launcher of a job that was alike, or null.
  const launcher* find(const context_scope& scope, const job& work) const {
    const auto context = scope.id();
    for (const auto& e : entries_) {
      if (e && e->context == context && are_alike(e->work, work)) return &e->kernels;
    }
    return nullptr;
  }

  /// Forgets the oldest.
  void add(const context_scope& scope, const job& work, const launcher& kernels) {
    entries_.at(added_++ % entries_.size()) = entry{scope.id(), work, kernels};
  }

 private:
  struct entry {
    unsigned long long context;
    job work;
    launcher kernels;
  };

  std::array<std::optional<entry>, 4> entries_;
  std::size_t added_ = 0;
};

}  // namespace shoal::detail::cuda
