// Fetches later problems from memory while a pack is being solved.
//
// Asked for all at once, the lines would fill the processor's queue and stall it. So the requests
// are spread over the group's collectives, which cost a lone thread nothing and come at a steady
// rate in every algorithm.
#pragma once

#include <cstdint>

#include "cpu/pack_lanes.hpp"
#include "shoal/core/group.hpp"
#include "shoal/kernels/arguments.hpp"

namespace shoal::detail::host::SHOAL_ISA {

inline constexpr std::uintptr_t line_bytes = 64;
/// What the queue takes without a stall that matters.
inline constexpr std::uintptr_t most_bytes_at_once = 16 * line_bytes;

/// Where later problems wait, as `__builtin_prefetch` counts.
enum class cache { second = 2, first = 3 };

/// Walks through one operand's memory, `Lines` cache lines at a time at most.
template <class R, cache Into, int Lines>
class cursor {
 public:
  /// It stands still unless the problems follow each other with little between them.
  cursor(const operand& o, index_t entries, index_t entry_bytes)
      : data_(reinterpret_cast<std::uintptr_t>(o.data)) {
    if (o.batch_stride > 0 && o.batch_stride <= 2 * entries) stride_ = o.batch_stride * entry_bytes;
  }

  /// Sets out to cross the pack that starts with this problem in that many steps.
  void aim_at(index_t problem, unsigned steps) {
    next_ = data_ + problem * stride_;
    if (steps != steps_) pace_ = lesser(pack_bytes() / steps + 1, Lines * line_bytes);
    steps_ = steps;
  }

  void step() {
    repeat<Lines>([&](int line) { fetch(next_ + line * line_bytes); });
    next_ += pace_;
  }

  void fetch_pack(index_t problem) const {
    for (std::uintptr_t at = 0; at < pack_bytes(); at += line_bytes) {
      fetch(data_ + problem * stride_ + at);
      asm volatile("");  // GCC would take the loop to do nothing, and remove it.
    }
  }

 private:
  /// An address past the operand does no harm, but must not be made by pointer arithmetic.
  static void fetch(std::uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(Into));
  }
  std::uintptr_t pack_bytes() const { return pack<R>::width * stride_; }

  std::uintptr_t data_, stride_ = 0, next_ = 0, pace_ = 0;
  unsigned steps_ = 0;
};

template <class R, cache Into>
class lookahead {
 public:
  lookahead(const arguments& args, index_t entry_bytes)
      : a_(args.a, args.m * args.n, entry_bytes),
        b_(args.b, args.m * args.k, entry_bytes),
        x_(args.x, args.n * args.k, entry_bytes) {}

  /// For the pack that starts with this problem, over as many ticks as the last one had.
  void aim_at(index_t problem) {
    a_.aim_at(problem, greater(ticks_, 1U));
    b_.aim_at(problem, greater(ticks_, 1U));
    ticks_ = 0;
  }

  void tick() {
    ++ticks_;
    a_.step();
    b_.step();
  }

  /// All at once, for problems of a few lines each, whose stores would wait for their lines too.
  void fetch_pack(index_t problem) const {
    a_.fetch_pack(problem);
    b_.fetch_pack(problem);
    x_.fetch_pack(problem);
  }

 private:
  cursor<R, Into, 4> a_;
  cursor<R, Into, 1> b_, x_;
  unsigned ticks_ = 0;
};

template <class Lookahead>
struct thread_looking_ahead : thread {
  Lookahead* ahead;

  template <int Width = 1, class T>
  T broadcast(T value, int /*source*/) const {
    ahead->tick();
    return value;
  }
  template <int Width = 1, class T>
  T sum(T value) const {
    ahead->tick();
    return value;
  }
};

}  // namespace shoal::detail::host::SHOAL_ISA
