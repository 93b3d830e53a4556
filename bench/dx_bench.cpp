// cuSolverDx, by the fastest of its plans, beside Shoal's batched kernels. Both are an in-kernel
// routine between a load and a store, on the same operands.
#include <array>
#include <cmath>
#include <iostream>

#include "cpu/threads.hpp"
#include "cuda/context.hpp"
#include "dx_build.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "latency.hpp"
#include "prepared_rows.hpp"
#include "suites.hpp"
#include "sweep.hpp"

namespace shoal::bench {
namespace {

using namespace detail::cuda;

constexpr int repeats = 31;

struct candidate {
  std::size_t row_index;
  dx_plan plan;
  dx_kernel kernel = {};
  /// Why it could not be built; otherwise empty.
  std::string failure = {};
};

/// Every plan of every row that fits the shared memory, built on all cores.
std::vector<candidate> build_all(const std::vector<row>& rows, int architecture,
                                 index_t shared_bytes) {
  std::vector<candidate> all;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const dx_plan& plan : dx_plans(rows[i], architecture)) {
      if (plan.shared_bytes(rows[i]) <= shared_bytes && plan.problems_per_block <= rows[i].count) {
        all.push_back({i, plan});
      }
    }
  }
  std::cerr << "building " << all.size() << " kernels\n";
  const auto build = [&](int /*thread*/, index_t first, index_t last) {
    for (candidate& c : std::span(all).subspan(first, last - first)) {
      try {
        c.kernel = build_dx_kernel(rows[c.row_index], c.plan, architecture);
      } catch (const error& e) {
        c.failure = e.what();
      }
    }
  };
  detail::host::for_each_range(std::ssize(all), detail::host::max_threads(), build);
  return all;
}

/// Its module stays loaded until the process ends.
CUfunction load(const dx_kernel& kernel, const char* entry) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  driver().load_module(&module, kernel.image.data());
  driver().module_function(&function, module, entry);
  return function;
}

double time_candidate(const candidate& c, const row& r, gpu_workload& data) {
  if (!c.failure.empty()) throw error(c.failure);
  CUfunction kernel = load(c.kernel, "batch");
  const auto shared = static_cast<int>(c.plan.shared_bytes(r));
  driver().set_function_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared);
  buffers at = data.at();
  long long count = r.count;
  std::array<void*, 5> parameters{&at.a, &at.b, &at.x, &at.statuses, &count};
  const index_t blocks = detail::ceil_div(r.count, c.plan.problems_per_block);
  data.poison();
  const double time = milliseconds(repeats, [&] {
    driver().launch(kernel, blocks, 1, 1, c.plan.threads, 1, 1, shared, nullptr, parameters.data(),
                    nullptr);
  });
  data.check("cuSolverDx");
  return time;
}

std::vector<figure> measure(const workload& work, std::span<const candidate* const> candidates,
                            double bandwidth, report& out) {
  const row& r = work.shape();
  gpu_workload data(work);
  const double shoal = milliseconds(repeats, [&] { work.solve(gpu{}, data.at()); });
  data.check();

  double by_block = NAN;
  double by_thread = NAN;
  for (const candidate* c : candidates) {
    const std::string name = r.name() + " " + c->plan.name();
    try {
      const double time = time_candidate(*c, r, data);
      std::cerr << name << ": " << time << " ms\n";
      double& best = c->plan.by_thread ? by_thread : by_block;
      best = std::fmin(best, time);
    } catch (const error& e) {
      out.fail(name, e.what());
    }
  }
  return {{"batch", static_cast<double>(r.count)},
          {"shoal_ms", shoal},
          {"dx_block_ms", by_block},
          {"dx_thread_ms", by_thread},
          {"floor_ms", r.bytes() / bandwidth},
          {"speed_up", std::fmin(by_block, by_thread) / shoal}};
}

void compare_latency(int architecture, report& out) {
  out.begin("cusolverdx-latency", "one thread, each solve waiting for the last");
  const auto measure_chain = [&](std::size_t) {
    const dx_kernel kernel = build_dx_kernel(latency_row, {true, 1, 1}, architecture);
    const double peer = chain_microseconds(load(kernel, "chain"), "cuSolverDx");
    const double shoal = shoal_chain_microseconds();
    return std::vector<figure>{{"shoal_us", shoal}, {"dx_us", peer}, {"speed_up", peer / shoal}};
  };
  sweep({latency_row}, measure_chain, out);
}

}  // namespace

void run_cusolverdx(const std::vector<row>& rows, report& out) {
  const context_scope scope(gpu{});
  const device_limits device = current_limits();
  const std::vector<candidate> all = build_all(rows, device.architecture, device.shared_bytes);
  prepared_rows prepared(rows);
  const double bandwidth = begin_on_gpu("cusolverdx", out);
  const auto measure_row = [&](std::size_t i) {
    std::vector<const candidate*> own;
    for (const candidate& c : all) {
      if (c.row_index == i) own.push_back(&c);
    }
    return measure(*prepared.take(i), own, bandwidth, out);
  };
  sweep(rows, measure_row, out);
  compare_latency(device.architecture, out);
}

void run_cusolverdx_build(const std::vector<row>& rows, report& out) {
  constexpr int architecture = 90;
  constexpr index_t shared_bytes = 227 << 10;
  out.begin("cusolverdx-build", dx_version() + " for sm_90; a block is threads/problems+padding");
  for (const candidate& c : build_all(rows, architecture, shared_bytes)) {
    const row& r = rows[c.row_index];
    const std::string name = r.name() + " " + c.plan.name();
    if (!c.failure.empty()) {
      out.fail(name, c.failure);
      continue;
    }
    out.add(name, {{"registers", static_cast<double>(c.kernel.registers)},
                   {"local_bytes", static_cast<double>(c.kernel.local_bytes)},
                   {"spill_bytes", static_cast<double>(c.kernel.spilled_bytes)},
                   {"shared_bytes", static_cast<double>(c.plan.shared_bytes(r))}});
  }
  out.list_failures();
}

}  // namespace shoal::bench
