// The CPU back end's working memory.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <string>

#include "shoal/core/storage.hpp"
#include "shoal/error.hpp"

namespace shoal::detail::host {

/// Aligned to a cache line.
inline std::shared_ptr<void> allocate_lines(index_t bytes) {
  constexpr std::align_val_t line{64};
  void* const data = operator new(std::max<index_t>(bytes, 1), line, std::nothrow);
  if (data == nullptr)
    throw error("shoal: out of memory for a working copy of " + std::to_string(bytes) + " bytes");
  return {data, [](void* held) { operator delete(held, line); }};
}

/// A workspace for each thread of a call.
class thread_workspaces {
 public:
  /// Left unused between two. A core that strides through its own tiles prefetches well past their
  /// end, and would keep taking lines from the core that works there.
  static constexpr index_t gap = 16384;

  thread_workspaces(int threads, index_t bytes)
      : bytes_(bytes),
        stride_(bytes == 0 ? 0 : round_up(bytes, 64) + gap),
        memory_(allocate_lines((threads - 1) * stride_ + bytes)) {}

  workspace of(int thread) const {
    return {static_cast<std::byte*>(memory_.get()) + thread * stride_, bytes_};
  }

 private:
  index_t bytes_, stride_;
  std::shared_ptr<void> memory_;
};

}  // namespace shoal::detail::host
