// Where a routine keeps its working matrices: in registers, or in memory that the caller lends.
#pragma once

#include "shoal/core/extent.hpp"

namespace shoal {

/// The default. Every size that a routine keeps must be `fixed` or `at_most`.
struct in_registers {};

/// Shared, global or local memory for one group, aligned to 16 bytes, for sizes that are known only
/// at run time or are too large for registers. Each routine's `..._workspace` gives the bytes. The
/// memory is free again when the routine returns.
struct workspace {
  void* data;
  index_t bytes;
};

namespace detail {

inline constexpr index_t workspace_alignment = 16;
/// Keeps indices into a workspace within an int.
inline constexpr index_t max_workspace_bytes = index_t{1} << 32;

/// A size as the storage sees it. In a workspace it is a run-time value, so that loops stay rolled.
template <class Space, class E>
struct stored {
  static_assert(is_bounded<E> || same<Space, workspace>,
                "shoal: a size known only at run time needs a shoal::workspace");
  using type = choose_t<same<Space, workspace>, index_t, E>;
};
template <class Space, class E>
using stored_t = typename stored<Space, E>::type;

SHOAL_FN constexpr bool holds(in_registers /*space*/, index_t /*bytes*/) { return true; }
SHOAL_FN bool holds(workspace space, index_t bytes) {
  return bytes <= lesser(space.bytes, max_workspace_bytes) &&
         reinterpret_cast<index_t>(space.data) % workspace_alignment == 0;
}

/// One lane's share of a distributed array: Capacity registers. Index them with constants, that is,
/// from unrolled loops, or the compiler moves them to local memory.
template <class T, index_t Capacity, int Lanes>
class slots {
  static_assert(Capacity <= 1024,
                "shoal: too large for registers; use more lanes or pass a shoal::workspace");

 public:
  static constexpr bool bounded = true;

  template <class Group>
  SHOAL_FN slots(const Group& /*g*/, index_t /*count*/, in_registers& /*space*/) {}
  slots(const slots&) = delete;

  SHOAL_FN T& operator[](int s) { return values_[s]; }
  SHOAL_FN T operator[](int s) const { return values_[s]; }

 private:
  T values_[Capacity > 0 ? Capacity : 1] = {};
};

/// The same in a workspace, interleaved by lane: free of bank conflicts, and coalesced. A lane
/// touches only its own slots, so using them needs no barrier.
///
/// The constructor takes its bytes off the front of `space`. Functions receive their space by
/// value, so what they take is released when they return.
template <class T, int Lanes>
class slots<T, unbounded, Lanes> {
 public:
  static constexpr bool bounded = false;

  template <class Group>
  SHOAL_FN slots(const Group& g, index_t count, workspace& space)
      : first_(static_cast<T*>(space.data) + g.rank()) {
    // Released memory may have held a type of another size, and so belonged to other lanes.
    g.sync();
    const index_t bytes = round_up(count * Lanes * index_t{sizeof(T)}, workspace_alignment);
    space = {static_cast<unsigned char*>(space.data) + bytes, space.bytes - bytes};
  }
  slots(const slots&) = delete;

  SHOAL_FN T& operator[](int s) { return first_[s * Lanes]; }
  SHOAL_FN T operator[](int s) const { return first_[s * Lanes]; }

 private:
  T* first_;
};

}  // namespace detail
}  // namespace shoal
