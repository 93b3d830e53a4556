#include <cmath>

#include "gpu_peers.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "suites.hpp"

namespace shoal::bench {

namespace {

/// NaN where a route does not apply, or where it would take far longer than the others.
double time_route(const workload& work, gpu_workload& data, detail::route way) {
  using detail::route;
  detail::job job = work.job(data.at());
  const index_t entries = job.args.m * job.args.n;
  if ((way == route::direct && entries > (job.can_compress() ? 1 << 20 : 1 << 16)) ||
      (way == route::blocked && job.args.m > 16384) ||
      (way == route::vendor && job.args.problems > most_one_by_one)) {
    return NAN;
  }
  job.way = way;
  data.poison();
  const double time = milliseconds(5, [&] { submit(gpu{}, job); });
  data.check();
  return time;
}

}  // namespace

double begin_on_gpu(const std::string& suite, report& out) {
  const double bandwidth = copy_bandwidth();
  out.begin(suite,
            name(gpu{}) + ", copying at " + std::to_string(std::lround(bandwidth / 1e6)) + " GB/s");
  return bandwidth;
}

void run_routes(const std::vector<row>& rows, report& out) {
  using detail::route;
  const double bandwidth = begin_on_gpu("routes", out);
  for (const row& r : rows) {
    const workload work(r);
    gpu_workload data(work);
    const double time = milliseconds(11, [&] { work.solve(gpu{}, data.at()); });
    const double ratio = data.check();
    const auto vendor = [&](peer_form form) { return vendor_milliseconds(work, form, true, 5); };
    const double batched = r.count >= 8 ? vendor(peer_form::batched) : NAN;
    const double singly = r.count <= most_one_by_one ? vendor(peer_form::one_by_one) : NAN;
    out.add(r.name(), {{"batch", static_cast<double>(r.count)},
                       {"shoal_ms", time},
                       {"direct", time_route(work, data, route::direct)},
                       {"blocked", time_route(work, data, route::blocked)},
                       {"by_vendor", time_route(work, data, route::vendor)},
                       {"vendor_ms", std::fmin(batched, singly)},
                       {"floors", time * bandwidth / r.bytes()},
                       {"speed_up", std::fmin(batched, singly) / time},
                       {"residual", ratio}});
  }
}

void run_gpu(const std::vector<row>& rows, report& out) {
  const double bandwidth = begin_on_gpu("gpu", out);
  for (const row& r : rows) {
    const workload work(r);
    gpu_workload data(work);
    const double time = milliseconds(31, [&] { work.solve(gpu{}, data.at()); });
    const double ratio = data.check();
    const double vendor = vendor_milliseconds(work);
    const comparison found{
        r.count, time, vendor, r.bytes() / bandwidth, r.target, {"residual", ratio}};
    out.add(r.name(), found.figures());
  }
}

}  // namespace shoal::bench
