#include "cpu/sparse.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu/crew.hpp"
#include "cpu/memory.hpp"

namespace shoal::detail::host {
namespace {

/// The work of one thread in the time that an iteration takes to wake the others.
constexpr index_t crew_overhead = 1 << 17;
constexpr index_t work_of_a_part = 1 << 15, most_parts = 512;
/// For judging what a problem is worth.
constexpr double usual_iterations = 30;

/// Cuts each sweep into parts, whose totals are added in order. Their number depends on the system
/// alone, so the result is the same for any number of threads.
template <class Method, class T>
void solve_in_parts(const sparse_system<T>& system, int parts, int threads) {
  std::vector<sweep_totals<T>> each(parts);
  const thread alone;
  const auto solve = [&](crew& all) {
    solve_directly<Method>(system, [&]<class Sweep>(Sweep /*which*/, const auto& now) {
      all.share(parts, [&](int part) {
        const sparse_team<thread> team{alone, static_cast<unsigned>(part),
                                       static_cast<unsigned>(parts)};
        // Copies, which the compiler knows that no store to a vector can change.
        each[part] = run_sweep<Sweep>(team, sparse_system<T>(system), typename Method::state(now));
      });
      return combine_parts<Sweep>(alone, each.data(), parts);
    });
  };
  crew::gather(threads, solve);
}

template <class Method, class T>
void run_spread(const staged::sparse_job& work, index_t last) {
  if (last == 0) return;
  const sparse_problems problems = work.part(0, last);
  const auto memory = allocate_lines(work.most_sizes(0, last).both * sizeof(T));
  for (index_t p = 0; p < problems.count(); ++p) {
    const sparse_shape& shape = problems.shape_of(p);
    const auto parts =
        static_cast<int>(std::clamp<index_t>(shape.work() / work_of_a_part, 4, most_parts));
    solve_in_parts<Method>(problems.system(shape, p % problems.sets, static_cast<T*>(memory.get())),
                           parts, std::min(parts / 2, max_threads()));
  }
}

template <class Method, class T>
void run_apart(const staged::sparse_job& work, index_t first) {
  const sparse_problems problems = work.part(first, work.problems.systems);
  const index_t count = problems.count();
  if (count == 0) return;
  double total = 0;
  for (const sparse_shape& shape : work.shapes.subspan(first)) total += shape.work();
  const double worth = total * problems.sets * usual_iterations / work_for_a_thread;
  const auto threads =
      static_cast<int>(std::clamp<double>(worth, 1, std::min<index_t>(count, max_threads())));
  const index_t bytes = work.most_sizes(first, problems.last).both * sizeof(T);
  // Threads claim single problems, the largest first.
  std::atomic<index_t> next = 0;
  for_each_range(threads, threads, [&](int /*thread*/, index_t /*first*/, index_t /*last*/) {
    const auto memory = allocate_lines(bytes);
    for (index_t p = next++; p < count; p = next++) {
      solve_in_group<Method>(thread{}, problems.system(problems.shape_of(p), p % problems.sets,
                                                       static_cast<T*>(memory.get())));
    }
  });
}

}  // namespace

void run_sparse(const staged::sparse_job& work) {
  const index_t spread = work.spread_count(crew_overhead);
  with_method(work, [&]<template <class> class Method, class T>() {
    run_spread<Method<T>, T>(work, spread);
    run_apart<Method<T>, T>(work, spread);
  });
}

}  // namespace shoal::detail::host
