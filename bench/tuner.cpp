// Regenerates the tuning table. The first round tries every mesh; the second varies the block size
// and the cap on registers for the best few, and tries them with prefetching.
#include <algorithm>
#include <cmath>
#include <exception>
#include <iostream>
#include <limits>
#include <sstream>
#include <tuple>

#include "cpu/threads.hpp"
#include "cuda/launcher.hpp"
#include "cuda/tuning.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "suites.hpp"

namespace shoal::bench {
namespace {

using namespace detail::cuda;

constexpr int most_local_bytes = 64;
constexpr std::size_t finalists = 3;

struct trial {
  plan tried;
  double floors = std::numeric_limits<double>::infinity();
  int registers = 0;
};

/// One row and its trials, fastest first.
struct contest {
  workload work;
  std::vector<trial> done = {};
  std::vector<plan> waiting = {};

  void enter(const plan& p) {
    const auto same = [&](const trial& t) { return t.tried == p; };
    if (std::ranges::none_of(done, same) && std::ranges::count(waiting, p) == 0)
      waiting.push_back(p);
  }
};

std::string text(const plan& p) {
  std::ostringstream out;
  out << '{' << p.lanes << ", " << p.height << ", " << p.row_slots << ", " << p.threads << ", "
      << p.min_blocks << ", " << std::boolalpha << p.mirrored << ", " << p.prefetches << '}';
  return out.str();
}

void compile_in_parallel(modules& loaded, const std::vector<contest>& contests) {
  std::vector<schedule> all;
  for (const contest& c : contests) {
    for (const plan& p : c.waiting) all.emplace_back(c.work.job({}), loaded.device(), p);
  }
  std::cerr << "compiling " << all.size() << " kernels\n";
  CUcontext context = context_scope(gpu{}).get();
  const auto compile = [&](int /*thread*/, index_t first, index_t last) {
    try {
      const context_scope scope(context);
      for (index_t i = first; i < last; ++i) const launcher compiled(scope, loaded, all[i]);
    } catch (const error&) {
      // The trial compiles again, and reports the failure from the main thread.
    }
  };
  detail::host::for_each_range(std::ssize(all), detail::host::max_threads(), compile);
}

void time_waiting(modules& loaded, contest& c, double bandwidth) {
  const context_scope scope(gpu{});
  gpu_workload data(c.work);
  const detail::job work = c.work.job(data.at());
  for (const plan& p : std::exchange(c.waiting, {})) {
    const schedule steps(work, loaded.device(), p);
    const launcher kernels(scope, loaded, steps);
    trial t{p};
    int local = 0;
    CUfunction kernel = loaded.function(steps.fast.value());
    driver().function_attribute(&local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel);
    driver().function_attribute(&t.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel);
    data.poison();
    const double floors = milliseconds(11, [&] { kernels.run(scope, work, gpu{}); }) * bandwidth /
                          c.work.shape().bytes();
    data.check();
    if (local <= most_local_bytes) t.floors = floors;
    c.done.push_back(t);
    std::cerr << c.work.shape().name() << ' ' << text(p) << ": " << floors << " floors, "
              << t.registers << " registers (tiles " << tile_registers(work, p) << "), " << local
              << " local bytes\n";
  }
  std::ranges::sort(c.done, {}, &trial::floors);
}

void enter_variants(contest& c) {
  for (std::size_t i = 0; i < std::min(finalists, c.done.size()); ++i) {
    const plan first = c.done[i].tried;
    const int blocks = multiprocessor_registers / (first.threads * c.done[i].registers);
    for (const int more : {-2, -1, 1, 2, 4}) {
      plan p = first;
      p.min_blocks = std::clamp(blocks + more, 1, 1024 / p.threads);
      const int cap = multiprocessor_registers / (p.threads * p.min_blocks);
      if (cap > tile_registers(c.work.job({}), p)) c.enter(p);
    }
    if (c.work.shape().what != routine::lstsq) {
      plan p = first;
      p.prefetches = true;
      c.enter(p);
    }
    if (first.lanes <= detail::warp_size) {
      plan p = first;
      p.threads *= 2;
      p.min_blocks = std::max(p.min_blocks / 2, 1);
      c.enter(p);
    }
  }
}

auto key(const tuning_row& r) {
  return std::tuple(r.architecture, r.what, r.type, r.n, r.m, r.col_major);
}

std::string table_text(std::vector<tuning_row> rows) {
  for (const tuning_row& old : tuning_table()) {
    const auto replaces = [&](const tuning_row& r) { return key(r) == key(old); };
    if (std::ranges::none_of(rows, replaces)) rows.push_back(old);
  }
  std::ranges::sort(rows, {}, key);
  std::ostringstream out;
  out << "// Written by shoal-bench --tune. Each line is a tuning_row:\n"
         "// architecture, routine, type, m, n, column-major,\n"
         "// {lanes, height, row_slots, threads, min_blocks, mirrored, prefetches}.\n";
  for (const tuning_row& r : rows) {
    out << '{' << r.architecture << ", " << detail::name(r.what) << ", " << short_name(r.type)
        << ", " << r.m << ", " << r.n << ", " << std::boolalpha << r.col_major << ", "
        << text(r.best) << "},\n";
  }
  return out.str();
}

}  // namespace

void tune(const std::vector<row>& rows, const std::string& path, report& out) {
  const context_scope scope(gpu{});
  modules& loaded = modules::of(scope);
  std::vector<contest> contests;
  for (const row& r : rows) {
    if (r.k != 1) throw error(r.name() + ": plans are tuned with one right-hand side");
    contest& c = contests.emplace_back(contest{workload(r)});
    c.waiting = candidate_plans(c.work.job({}));
    if (c.waiting.empty()) throw error(r.name() + " does not fit in registers: nothing to tune");
  }

  for (int round = 0; round < 2; ++round) {
    compile_in_parallel(loaded, contests);
    const double bandwidth = copy_bandwidth();
    for (contest& c : contests) {
      time_waiting(loaded, c, bandwidth);
      enter_variants(c);
    }
  }

  out.begin("tuning", name(gpu{}));
  std::vector<tuning_row> table;
  for (const contest& c : contests) {
    const row& r = c.work.shape();
    const trial& best = c.done.front();
    if (std::isinf(best.floors)) throw error(r.name() + ": every plan spills registers");
    table.push_back({loaded.device().architecture, r.what, r.type, r.m, r.n,
                     r.order == layout::col_major, best.tried});
    out.add(r.name(), {{"floors", best.floors},
                       {"target", r.target > 0 ? r.target : NAN},
                       {"plans", static_cast<double>(c.done.size())}});
  }
  replace_file(path, table_text(table));
}

}  // namespace shoal::bench
