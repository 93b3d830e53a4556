#include "cpu/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "shoal/error.hpp"

namespace shoal::detail::host {

int max_threads() {
  const char* setting = std::getenv("SHOAL_NUM_THREADS");
  if (setting == nullptr || *setting == '\0') {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
    return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  }
  const std::string text = setting;
  int threads = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), threads);
  if (problem != std::errc() || *end != '\0' || threads < 1) {
    throw error("shoal: SHOAL_NUM_THREADS is \"" + text + "\"; expected a positive whole number");
  }
  return threads;
}

void for_each_range(index_t count, int threads,
                    const std::function<void(int, index_t, index_t)>& body) {
  // Several ranges a thread, claimed in turn, even out problems of unequal cost.
  const index_t length = ceil_div(count, threads == 1 ? 1 : index_t{16} * threads);
  std::atomic<index_t> next{0};
  std::vector<std::exception_ptr> failures(threads);
  const auto work = [&](int thread) {
    try {
      for (index_t first = next.fetch_add(length); first < count; first = next.fetch_add(length)) {
        body(thread, first, std::min(first + length, count));
      }
    } catch (...) {
      failures[thread] = std::current_exception();
    }
  };
  std::vector<std::jthread> helpers;
  helpers.reserve(threads - 1);
  try {
    for (int thread = 1; thread < threads; ++thread) helpers.emplace_back(work, thread);
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started share the work.
  }
  work(0);
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace shoal::detail::host
