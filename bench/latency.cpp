// Times that are not throughput: one small solve, and the first call of a shape.

#include "latency.hpp"

#include <array>
#include <chrono>

#include "cuda/launcher.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "reference/scoped_setting.hpp"
#include "reference/temporary_folder.hpp"
#include "suites.hpp"

namespace shoal::bench {
namespace {

using namespace detail::cuda;

/// Each solve's matrix depends on the last one's answer, so none can overlap another or be hoisted.
constexpr const char* chain_source = R"(
#include "shoal/shoal.hpp"
extern "C" __global__ void chain(const double* a, const double* b, double* x, shoal::status* s,
                                 int solves, double zero) {
  double h[36], g[6], dx[6] = {};
  for (int i = 0; i < 36; ++i) h[i] = a[i];
  for (int i = 0; i < 6; ++i) g[i] = b[i];
  shoal::status outcome = shoal::status::not_converged;
  for (int step = 0; step < solves; ++step) {
    for (int i = 0; i < 36; ++i) h[i] += zero * dx[0];
    outcome = shoal::solve_spd(shoal::thread{}, shoal::view<6, 6>(h), shoal::view<6>(g),
                               shoal::view<6>(dx));
  }
  for (int i = 0; i < 6; ++i) x[i] = dx[i];
  *s = outcome;
}
extern "C" __global__ void empty() {}
)";

template <class Run>
double host_milliseconds(Run run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Adds 100 times, each from the call until the stream is idle again.
template <class Queue>
void time_round_trips(std::vector<double>& microseconds, Queue queue) {
  for (int trip = 0; trip < 100; ++trip) {
    microseconds.push_back(1000 * host_milliseconds([&] {
                             queue();
                             synchronize(gpu{});
                           }));
  }
}

void launch(CUfunction kernel, void** parameters) {
  driver().launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr);
}

}  // namespace

double chain_microseconds(CUfunction chain, const std::string& who) {
  const workload work(latency_row);
  gpu_workload data(work);
  buffers at = data.at();
  int solves = 10000;
  double zero = 0;
  std::array<void*, 6> parameters{&at.a, &at.b, &at.x, &at.statuses, &solves, &zero};
  const double time = milliseconds(5, [&] { launch(chain, parameters.data()); });
  data.check(who);
  return 1000 * time / solves;
}

double shoal_chain_microseconds() {
  const context_scope scope(gpu{});
  return chain_microseconds(modules::of(scope).load(chain_source, "chain"), "Shoal");
}

void run_latency(report& out) {
  const double inside = shoal_chain_microseconds();
  const workload work(latency_row);
  gpu_workload data(work);
  const buffers at = data.at();
  const context_scope scope(gpu{});
  CUfunction empty = modules::of(scope).load(chain_source, "empty");
  // They take turns, because a launch's time drifts by up to a microsecond.
  std::vector<double> calls;
  std::vector<double> empties;
  for (int round = 0; round < 100; ++round) {
    time_round_trips(calls, [&] { work.solve(gpu{}, at); });
    time_round_trips(empties, [&] { launch(empty, nullptr); });
  }
  data.check();

  out.begin("latency", name(gpu{}) + "; a call is timed until the stream is idle");
  out.add("solve_spd f64 6",
          {{"in_kernel_us", inside}, {"call_us", median(calls)}, {"empty_us", median(empties)}});
}

void run_first_call(const std::vector<row>& rows, report& out) {
  const context_scope scope(gpu{});
  out.begin("first_call", "compiling and loading a shape's kernels");
  for (const row& r : rows) {
    const reference::temporary_folder folder;
    const reference::scoped_setting cache("SHOAL_CACHE_DIR", folder.path());
    const detail::job work = workload(r).job({});
    const auto first_call = [&] {
      modules fresh;
      const schedule steps(work, fresh.device(), register_plan(work, fresh.device().architecture));
      return host_milliseconds([&] { const launcher loaded(scope, fresh, steps); });
    };
    const double cold = first_call();
    out.add(r.name(), {{"cold_ms", cold}, {"cached_ms", first_call()}});
  }
}

}  // namespace shoal::bench
