#include "support/emulator.hpp"

#include <algorithm>

#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "support/fiber.hpp"

namespace shoal::testing {
namespace {

using collective = emulated_machine::collective;
using detail::warp_size;

struct lane_state {
  fiber stack;
  bool waiting = false;
  collective kind = collective::sync_warp;
  unsigned mask = 0;
  emulated_machine::site at;
  int source = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;

  bool meets(const lane_state& other) const {
    return waiting && kind == other.kind && mask == other.mask && at.line == other.at.line &&
           (at.file == other.at.file || std::strcmp(at.file, other.at.file) == 0);
  }
  std::string place() const {
    return waiting ? std::string(at.file) + ":" + std::to_string(at.line) : "the kernel's end";
  }
};

class scheduler {
 public:
  const std::function<void()>* kernel = nullptr;
  index_t block = 0, blocks = 0;
  int current = 0, threads = 0;
  std::vector<lane_state> lanes;

  void run_block(turn_order order);

 private:
  void arrange(std::vector<int>& turns, turn_order order);
  void run_warp(int first, turn_order order);
  bool complete_warp_collective(int first, int lane);
  bool complete_barrier();

  std::minstd_rand random_{1};
};

scheduler machine;

void scheduler::arrange(std::vector<int>& turns, turn_order order) {
  std::iota(turns.begin(), turns.end(), 0);
  if (order == turn_order::reversed) std::reverse(turns.begin(), turns.end());
  if (order == turn_order::shuffled) std::shuffle(turns.begin(), turns.end(), random_);
}

bool scheduler::complete_warp_collective(int first, int lane) {
  const lane_state& leader = lanes[first + lane];
  if (!leader.waiting || leader.kind == collective::sync_block) return false;
  const unsigned mask = leader.mask;
  const auto named = [&](int l) { return (mask >> l & 1U) != 0; };
  if (!named(lane)) throw emulation_error("a lane is not in its own mask at " + leader.place());
  std::uint64_t ballot = 0;
  for (int l = 0; l < warp_size; ++l) {
    if (!named(l)) continue;
    if (!lanes[first + l].meets(leader)) return false;
    ballot |= (lanes[first + l].sent & 1U) << l;
  }
  for (int l = 0; l < warp_size; ++l) {
    if (!named(l)) continue;
    lane_state& member = lanes[first + l];
    const bool shuffle = member.kind == collective::shuffle;
    if (shuffle && !named(member.source)) {
      throw emulation_error("a shuffle reads a lane outside its mask at " + member.place());
    }
    member.received = shuffle ? lanes[first + member.source].sent : ballot;
    member.waiting = false;
  }
  return true;
}

void scheduler::run_warp(int first, turn_order order) {
  std::vector<int> turns(warp_size);
  for (bool progress = true; progress;) {
    arrange(turns, order);
    for (const int lane : turns) {
      current = first + lane;
      if (!lanes[current].waiting && !lanes[current].stack.finished())
        lanes[current].stack.resume();
    }
    progress = false;
    for (int lane = 0; lane < warp_size; ++lane) progress |= complete_warp_collective(first, lane);
  }
}

/// False when every thread has finished.
bool scheduler::complete_barrier() {
  const auto end = lanes.begin() + threads;
  const auto leader = std::find_if(lanes.begin(), end, [](auto& l) { return l.waiting; });
  if (leader == end) return false;
  const auto other = std::find_if(lanes.begin(), end, [&](auto& l) { return !l.meets(*leader); });
  if (other != end) {
    throw emulation_error("lanes meet at different collectives: " + leader->place() + " and " +
                          other->place());
  }
  const bool any = std::any_of(lanes.begin(), end, [](auto& l) { return l.sent != 0; });
  std::for_each(lanes.begin(), end, [&](lane_state& l) {
    l.received = any;
    l.waiting = false;
  });
  return true;
}

void scheduler::run_block(turn_order order) {
  if (std::ssize(lanes) < threads) lanes = std::vector<lane_state>(threads);
  for (int t = 0; t < threads; ++t) {
    lanes[t].waiting = false;
    lanes[t].stack.reset([] { (*machine.kernel)(); });
  }
  std::vector<int> warps(threads / warp_size);
  do {
    arrange(warps, order);
    for (const int w : warps) run_warp(w * warp_size, order);
  } while (complete_barrier());
}

}  // namespace

void emulate(index_t blocks, int threads, turn_order order, const std::function<void()>& kernel,
             const std::function<void()>& begin_block) {
  machine.kernel = &kernel;
  machine.blocks = blocks;
  machine.threads = threads;
  for (index_t turn = 0; turn < blocks; ++turn) {
    machine.block = order == turn_order::forward ? turn : blocks - 1 - turn;
    if (begin_block) begin_block();
    try {
      machine.run_block(order);
    } catch (const emulation_error&) {
      for (lane_state& lane : machine.lanes) lane.stack.cancel();
      throw;
    }
  }
}

int emulated_machine::thread_rank() { return machine.current; }
int emulated_machine::block_size() { return machine.threads; }
index_t emulated_machine::block_rank() { return machine.block; }
index_t emulated_machine::block_count() { return machine.blocks; }

std::uint64_t emulated_machine::meet(collective kind, unsigned mask, std::uint64_t value,
                                     int source, site at) {
  lane_state& self = machine.lanes[machine.current];
  self.waiting = true;
  self.kind = kind;
  self.mask = mask;
  self.at = at;
  self.source = source;
  self.sent = value;
  fiber::pause();
  return self.received;
}

}  // namespace shoal::testing
