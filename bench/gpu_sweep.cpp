#include <cmath>

#include "gpu_peers.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "prepared_rows.hpp"
#include "suites.hpp"
#include "sweep.hpp"
#include "sweep_rows.hpp"

namespace shoal::bench {
namespace {

constexpr int repeats = 5;
constexpr int vendor_repeats = 3;

/// The faster of the vendor's forms. One that fails does not cost the row its other figures.
double best_vendor_milliseconds(const workload& work, report& out) {
  double best = NAN;
  for (const peer_form form : {peer_form::batched, peer_form::one_by_one}) {
    if (form == peer_form::one_by_one && work.shape().count > most_one_by_one) continue;
    try {
      best = std::fmin(best, vendor_milliseconds(work, form, false, vendor_repeats));
    } catch (const error& e) {
      out.fail(work.shape().name(), e.what());
    }
  }
  return best;
}

std::vector<figure> measure(const workload& work, double bandwidth, report& out) {
  const row& r = work.shape();
  gpu_workload data(work);
  const double time = milliseconds(repeats, [&] { work.solve(gpu{}, data.at()); });
  const double ratio = data.check();
  const double vendor = best_vendor_milliseconds(work, out);
  const comparison found{
      r.count, time, vendor, r.bytes() / bandwidth, cliff_bound(r), {"residual", ratio}};
  return found.figures();
}

}  // namespace

void run_gpu_sweep(const std::vector<row>& rows, report& out) {
  prepared_rows prepared(rows);
  const double bandwidth = begin_on_gpu("sweep", out);
  const auto measure_row = [&](std::size_t i) {
    return measure(*prepared.take(i), bandwidth, out);
  };
  sweep(rows, measure_row, out);
}

}  // namespace shoal::bench
