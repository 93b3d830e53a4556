// A function on a stack of its own, which can pause: Boost.Context, made known to AddressSanitizer.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <memory>

namespace shoal::testing {

class fiber {
 public:
  /// `body` starts at the next `resume`. The fiber must have finished.
  void reset(void (*body)());
  /// Runs until the body pauses or returns.
  void resume();
  /// Unwinds a paused body.
  void cancel();
  /// Called by the running body.
  static void pause();

  bool finished() const { return !context_; }

 private:
  static constexpr std::size_t stack_bytes = std::size_t{256} << 10;

  std::unique_ptr<std::byte[]> stack_{new std::byte[stack_bytes]};
  boost::context::fiber context_;
  boost::context::fiber caller_;
  bool cancelled_ = false;
};

}  // namespace shoal::testing
