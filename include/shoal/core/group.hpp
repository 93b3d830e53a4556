// Groups: the threads that share one problem.
//
// Every group offers
//   size, rank()            how many lanes, and which one is calling
//   stores()                false for a spare group, which computes along and writes nothing
//   sync()                  a barrier that orders the lanes' memory accesses
//   broadcast(v, lane)      that lane's v
//   sum(v), max(v)          the same bits in every lane; max gives NaN if any lane holds one
//   argmax(v, index)        the largest v with its index; NaN wins, and ties go to the lowest index
//   any(p)                  whether p holds in some lane of this group
//   vote(p)                 whether p holds in some lane that must stay in step with this one:
//                           the condition for a loop or branch that contains a collective
// All lanes make each call together. `broadcast<W>`, `sum<W>` and `max<W>` act within runs of W
// consecutive lanes, W a power of two up to 32.
#pragma once

#include "shoal/core/machine.hpp"
#include "shoal/core/scalar.hpp"

namespace shoal {

template <class R>
struct indexed {
  R value;
  int index;
};

/// Whether the groups of one warp call together, or may each take their own path.
enum class convergence { whole_warp, per_group };

namespace detail {

template <class G>
concept group = requires(const G& g) {
  G::size;
  g.rank();
  g.stores();
};

struct plus {
  template <class T>
  SHOAL_FN T operator()(T a, T b) const {
    return unfused_add(a, b);
  }
};

struct maximum {
  SHOAL_FN int operator()(int a, int b) const { return greater(a, b); }
  SHOAL_FN long long operator()(long long a, long long b) const { return greater(a, b); }
  template <class R>
  SHOAL_FN R operator()(R a, R b) const {
    if (a == b) return a == R(0) ? unfused_add(a, b) : a;  // -0 and +0 give +0 in either order
    return a > b || a != a ? a : b;
  }
  template <class R>
  SHOAL_FN indexed<R> operator()(indexed<R> a, indexed<R> b) const {
    const bool a_nan = a.value != a.value;
    const bool tied = a.value == b.value || (a_nan && b.value != b.value);
    return (tied ? a.index < b.index : a_nan || a.value > b.value) ? a : b;
  }
};

/// Applies a shuffle to each word that the hardware can move.
template <class T, class Move>
SHOAL_FN T by_words(T value, Move move) {
  return move(value);
}
template <class R, class Move>
SHOAL_FN complex<R> by_words(complex<R> value, Move move) {
  return {move(value.re), move(value.im)};
}
template <class R, class Move>
SHOAL_FN indexed<R> by_words(indexed<R> value, Move move) {
  return {move(value.value), move(value.index)};
}

/// sum, max and argmax for a group that has `reduce`.
template <class Group, int Size, class Site>
struct reductions {
  template <int Width = Size, class T>
  SHOAL_FN T sum(T value, Site at = {}) const {
    return self().template reduce<Width>(value, plus{}, at);
  }
  template <int Width = Size, class R>
  SHOAL_FN R max(R value, Site at = {}) const {
    return self().template reduce<Width>(value, maximum{}, at);
  }
  template <class R>
  SHOAL_FN indexed<R> argmax(R value, int index, Site at = {}) const {
    return self().template reduce<Size>(indexed<R>{value, index}, maximum{}, at);
  }

 private:
  SHOAL_FN const Group& self() const { return static_cast<const Group&>(*this); }
};

}  // namespace detail

/// One thread with a problem to itself, on the GPU or the host.
class thread {
 public:
  static constexpr int size = 1;

  thread() = default;
  SHOAL_FN constexpr explicit thread(bool stores) : stores_(stores) {}

  SHOAL_FN constexpr int rank() const { return 0; }
  SHOAL_FN constexpr bool stores() const { return stores_; }
  SHOAL_FN constexpr thread storing(bool stores) const { return thread(stores); }
  SHOAL_FN void sync() const {}

  template <int Width = 1, class T>
  SHOAL_FN T broadcast(T value, int /*source*/) const {
    return value;
  }
  template <int Width = 1, class T>
  SHOAL_FN T sum(T value) const {
    return value;
  }
  template <int Width = 1, class R>
  SHOAL_FN R max(R value) const {
    return value;
  }
  template <class R>
  SHOAL_FN indexed<R> argmax(R value, int index) const {
    return {value, index};
  }
  template <class Mask>
  SHOAL_FN Mask any(Mask predicate) const {
    return predicate;
  }
  template <class Mask>
  SHOAL_FN bool vote(Mask predicate) const {
    using detail::any_of;
    return any_of(predicate);
  }

 private:
  bool stores_ = true;
};

/// Size consecutive lanes of a warp. By default the whole warp makes each call together, with the
/// same sizes; `convergence::per_group` lifts that at some cost in code and registers.
template <int Size, convergence Together = convergence::whole_warp,
          class Machine = detail::cuda_machine>
class lanes
    : public detail::reductions<lanes<Size, Together, Machine>, Size, typename Machine::site> {
  static_assert(Size == detail::floor_pow2(Size) && Size <= detail::warp_size,
                "shoal: lanes<L> takes L = 1, 2, 4, 8, 16 or 32");
  using site = typename Machine::site;

 public:
  static constexpr int size = Size;

  lanes() = default;
  SHOAL_FN constexpr explicit lanes(bool stores) : stores_(stores) {}

  SHOAL_FN int rank() const { return Machine::thread_rank() & (Size - 1); }
  SHOAL_FN constexpr bool stores() const { return stores_; }
  SHOAL_FN constexpr lanes storing(bool stores) const { return lanes(stores); }
  SHOAL_FN void sync(site at = {}) const { Machine::sync_warp(callers(), at); }

  template <int Width = Size, class T>
  SHOAL_FN T broadcast(T value, [[maybe_unused]] int source, [[maybe_unused]] site at = {}) const {
    if constexpr (Width == 1) {
      return value;
    } else {
      return detail::by_words(
          value, [&](auto word) { return Machine::shuffle(callers(), word, source, Width, at); });
    }
  }

  /// Combines the lanes' values pairwise. `combine(a, b)` must equal `combine(b, a)`.
  template <int Width = Size, class T, class Combine>
  SHOAL_FN T reduce(T value, [[maybe_unused]] Combine combine,
                    [[maybe_unused]] site at = {}) const {
    using detail::same;
    if constexpr (Width == detail::warp_size && same<T, int> && same<Combine, detail::maximum> &&
                  Machine::has_warp_max) {
      return Machine::warp_max(value);
    } else {
      SHOAL_UNROLL
      for (int bit = 1; bit < Width; bit *= 2) {
        const auto swap = [&](auto word) { return Machine::shuffle_xor(callers(), word, bit, at); };
        value = combine(value, detail::by_words(value, swap));
      }
      return value;
    }
  }

  SHOAL_FN bool any(bool predicate, site at = {}) const {
    return (Machine::ballot(callers(), predicate, at) & members()) != 0;
  }
  SHOAL_FN bool vote(bool predicate, site at = {}) const {
    return Machine::ballot(callers(), predicate, at) != 0;
  }

  /// With the lanes in runs of Width: for each s in [first, last), passes `get(s)` of each lane of
  /// run `source` to `put(s, value)` of the matching lane of every run.
  template <int Width, class Get, class Put>
  SHOAL_FN void spread(int first, int last, int source, Get get, Put put, site at = {}) const {
    const int lane = (rank() & (Width - 1)) + Width * source;
    SHOAL_UNROLL
    for (int s = first; s < last; ++s) put(s, broadcast(get(s), lane, at));
  }

 private:
  SHOAL_FN unsigned members() const {
    const int first = Machine::thread_rank() & (detail::warp_size - Size);
    return (~0U >> (detail::warp_size - Size)) << first;
  }
  SHOAL_FN unsigned callers() const {
    return Together == convergence::whole_warp ? ~0U : members();
  }

  bool stores_ = true;
};

using warp = lanes<detail::warp_size>;

/// Shared memory through which the warps of a `block` talk. It is free again after every call.
struct alignas(16) block_scratch {
  unsigned char bytes[2048];
};

/// A whole thread block of Size threads.
template <int Size, class Machine = detail::cuda_machine>
class block : public detail::reductions<block<Size, Machine>, Size, typename Machine::site> {
  static_assert(Size > 0 && Size % detail::warp_size == 0 && Size <= 1024,
                "shoal: block<T> takes a multiple of 32, up to 1024");
  using site = typename Machine::site;
  using one_warp = lanes<detail::warp_size, convergence::whole_warp, Machine>;

 public:
  static constexpr int size = Size;

  SHOAL_FN constexpr explicit block(block_scratch& scratch, bool stores = true)
      : scratch_(&scratch), stores_(stores) {}

  SHOAL_FN int rank() const { return Machine::thread_rank(); }
  SHOAL_FN constexpr bool stores() const { return stores_; }
  SHOAL_FN constexpr block storing(bool stores) const { return block(*scratch_, stores); }
  SHOAL_FN void sync(site at = {}) const { Machine::sync_block(at); }

  template <int Width = Size, class T>
  SHOAL_FN T broadcast(T value, int source, site at = {}) const {
    if constexpr (Width <= detail::warp_size) {
      return one_warp{}.template broadcast<Width>(value, source, at);
    } else {
      static_assert(Width == Size, "shoal: a run of lanes lies within one warp");
      if (rank() == source) *board<T>() = value;
      sync(at);
      value = *board<T>();
      sync(at);
      return value;
    }
  }

  /// As `lanes::reduce`, then over the warps in order.
  template <int Width = Size, class T, class Combine>
  SHOAL_FN T reduce(T value, Combine combine, site at = {}) const {
    using detail::warp_size;
    static_assert(Width <= warp_size || Width == Size,
                  "shoal: a run of lanes lies within one warp");
    value = one_warp{}.template reduce<detail::lesser(Width, warp_size)>(value, combine, at);
    if constexpr (Width > warp_size) {
      if (rank() % warp_size == 0) board<T>()[rank() / warp_size] = value;
      sync(at);
      value = board<T>()[0];
      for (int w = 1; w < Size / warp_size; ++w) value = combine(value, board<T>()[w]);
      sync(at);
    }
    return value;
  }

  SHOAL_FN bool any(bool predicate, site at = {}) const {
    return Machine::any_in_block(predicate, at);
  }
  SHOAL_FN bool vote(bool predicate, site at = {}) const { return any(predicate, at); }

  /// As `lanes::spread`, a boardful at a time.
  template <int Width, class Get, class Put>
  SHOAL_FN void spread(int first, int last, int source, Get get, Put put, site at = {}) const {
    using T = decltype(get(0));
    constexpr int boardful = sizeof(block_scratch) / (Width * sizeof(T));
    T* const mine = board<T>() + (rank() & (Width - 1));
    SHOAL_UNROLL
    for (int begin = first; begin < last; begin += boardful) {
      const int end = detail::lesser(begin + boardful, last);
      if (rank() / Width == source) {
        SHOAL_UNROLL
        for (int s = begin; s < end; ++s) mine[(s - begin) * Width] = get(s);
      }
      sync(at);
      SHOAL_UNROLL
      for (int s = begin; s < end; ++s) put(s, mine[(s - begin) * Width]);
      sync(at);
    }
  }

 private:
  template <class T>
  SHOAL_FN T* board() const {
    return reinterpret_cast<T*>(scratch_->bytes);
  }

  block_scratch* scratch_;
  bool stores_;
};

namespace detail {

/// The caller's group among all groups of the launch.
template <class Group, class Machine>
SHOAL_FN index_t group_rank() {
  return Machine::block_rank() * (Machine::block_size() / Group::size) +
         Machine::thread_rank() / Group::size;
}

template <class Group, class Machine>
SHOAL_FN index_t group_count() {
  return Machine::block_count() * (Machine::block_size() / Group::size);
}

}  // namespace detail

template <class Group>
struct assignment {
  Group group;
  index_t problem;
};

/// Gives the calling `thread` or `lanes` group one of `count` > 0 problems, in launch order. Groups
/// past the end repeat the last problem and store nothing, so no thread needs to leave early.
template <class Group, class Machine = detail::cuda_machine>
SHOAL_FN assignment<Group> assign(index_t count) {
  const index_t mine = detail::group_rank<Group, Machine>();
  return {Group(mine < count), detail::lesser(mine, count - 1)};
}

}  // namespace shoal
