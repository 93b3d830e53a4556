// A GPU made of fibers, so that the cooperative code runs, unchanged, where there is no GPU.
//
// Each thread runs until it reaches a collective. A warp runs as far as it can before the next one
// starts, which exposes a missing barrier. Lanes that meet at different collectives are an error.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "shoal/core/group.hpp"

namespace shoal::testing {

/// The order in which warps, and the lanes of a warp, take their turns.
enum class turn_order { forward, reversed, shuffled };

struct emulation_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs `kernel` in every thread of every block. `begin_block` runs before each block.
void emulate(index_t blocks, int threads, turn_order order, const std::function<void()>& kernel,
             const std::function<void()>& begin_block = {});

struct emulated_machine {
  struct site {
    const char* file;
    int line;
    site(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), line(at) {}
  };

  enum class collective { shuffle, ballot, sync_warp, sync_block };

  static constexpr bool has_warp_max = false;

  static int thread_rank();
  static int block_size();
  static index_t block_rank();
  static index_t block_count();

  template <class T>
  static T shuffle(unsigned mask, T value, int source, int width, site at) {
    const int lane = thread_rank() % detail::warp_size;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    bits = meet(collective::shuffle, mask, bits, (lane & -width) + (source & (width - 1)), at);
    std::memcpy(&value, &bits, sizeof(T));
    return value;
  }
  template <class T>
  static T shuffle_xor(unsigned mask, T value, int bit, site at) {
    return shuffle(mask, value, thread_rank() ^ bit, detail::warp_size, at);
  }
  static unsigned ballot(unsigned mask, bool predicate, site at) {
    return meet(collective::ballot, mask, predicate, 0, at);
  }
  static void sync_warp(unsigned mask, site at) { meet(collective::sync_warp, mask, 0, 0, at); }
  static void sync_block(site at) { meet(collective::sync_block, 0, 0, 0, at); }
  static bool any_in_block(bool predicate, site at) {
    return meet(collective::sync_block, 0, predicate, 0, at) != 0;
  }
  static void sync_grid(unsigned long long* /*arrivals*/, index_t blocks) {
    if (blocks > 1) throw emulation_error("emulated blocks cannot wait for each other");
    sync_block({});
  }
  static void release(int* place, int value) { *place = value; }
  static int acquire(const int* place) { return *place; }

 private:
  static std::uint64_t meet(collective kind, unsigned mask, std::uint64_t value, int source,
                            site at);
};

template <int Size, convergence Together = convergence::whole_warp>
using emulated_lanes = lanes<Size, Together, emulated_machine>;
template <int Size>
using emulated_block = block<Size, emulated_machine>;

}  // namespace shoal::testing
