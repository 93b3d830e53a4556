// Runs a step whose blocks wait for each other, which the emulator's cannot: a thread for each.
#pragma once

#include <barrier>
#include <deque>
#include <thread>
#include <vector>

#include "shoal/steps/step.hpp"

namespace shoal::testing {

struct team_member {
  index_t rank, size;
  workspace space;
  std::barrier<>& meeting;

  void sync(unsigned long long* /*arrivals*/, index_t /*blocks*/) const {
    meeting.arrive_and_wait();
  }
};

/// Consecutive runs of `members` threads share a barrier.
template <class T, class Step>
void run_on_threads(const Step& step, index_t threads, index_t members, index_t problems) {
  std::deque<std::barrier<>> meetings;
  for (index_t first = 0; first < threads; first += members) meetings.emplace_back(members);
  std::vector<std::jthread> all(threads);
  for (index_t rank = 0; rank < threads; ++rank) {
    all[rank] = std::jthread([&, rank] {
      std::vector memory(step.workspace_bytes(1, sizeof(T)) / sizeof(T), detail::not_a_number<T>());
      const team_member own{rank, threads, {memory.data(), 0}, meetings[rank / members]};
      step.template run<T>(thread{}, own, problems);
    });
  }
}

}  // namespace shoal::testing
