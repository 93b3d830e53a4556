#include "support/fiber.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

namespace shoal::testing {
namespace {

struct stack_span {
  const void* bottom = nullptr;
  std::size_t bytes = 0;
};

struct cancellation {};

/// The fiber owns its stack, and reuses it.
struct borrowed_stack {
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

fiber* running = nullptr;

stack_span caller_stack;

// AddressSanitizer must be told of every change of stack.
#if defined(__SANITIZE_ADDRESS__)
void leave(void** saved, stack_span to) {
  __sanitizer_start_switch_fiber(saved, to.bottom, to.bytes);
}
void arrive(void* saved, stack_span& from) {
  __sanitizer_finish_switch_fiber(saved, &from.bottom, &from.bytes);
}
void forget(stack_span stack) { __asan_unpoison_memory_region(stack.bottom, stack.bytes); }
#else
void leave(void** /*saved*/, stack_span /*to*/) {}
void arrive(void* /*saved*/, stack_span& /*from*/) {}
void forget(stack_span /*stack*/) {}
#endif

}  // namespace

void fiber::reset(void (*body)()) {
  forget({stack_.get(), stack_bytes});
  cancelled_ = false;
  const auto run = [this, body](boost::context::fiber&& caller) {
    arrive(nullptr, caller_stack);
    caller_ = std::move(caller);
    try {
      if (!cancelled_) body();
    } catch (const cancellation&) {
      // The body has unwound, as asked.
    }
    leave(nullptr, caller_stack);
    return std::move(caller_);
  };
  const boost::context::preallocated stack(stack_.get() + stack_bytes, stack_bytes, {});
  context_ = boost::context::fiber(std::allocator_arg, stack, borrowed_stack{}, run);
}

void fiber::resume() {
  running = this;
  void* saved = nullptr;
  stack_span from;
  leave(&saved, {stack_.get(), stack_bytes});
  context_ = std::move(context_).resume();
  arrive(saved, from);
}

void fiber::cancel() {
  cancelled_ = true;
  if (!finished()) resume();
}

void fiber::pause() {
  fiber* const self = running;
  void* saved = nullptr;
  leave(&saved, caller_stack);
  self->caller_ = std::move(self->caller_).resume();
  arrive(saved, caller_stack);
  if (self->cancelled_) throw cancellation{};
}

}  // namespace shoal::testing
