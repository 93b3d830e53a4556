#include <cmath>

#include "gpu_peers.hpp"
#include "gpu_timing.hpp"
#include "gpu_workload.hpp"
#include "suites.hpp"

namespace shoal::bench {

void run_gpu(const std::vector<row>& rows, report& out) {
  const double bandwidth = copy_bandwidth();
  out.begin("gpu",
            name(gpu{}) + ", copying at " + std::to_string(std::lround(bandwidth / 1e6)) + " GB/s");
  for (const row& r : rows) {
    const workload work(r);
    gpu_workload data(work);
    const double time = milliseconds(31, [&] { work.solve(gpu{}, data.at()); });
    const double ratio = data.check();
    const double vendor = vendor_milliseconds(work);
    const double floor = r.bytes() / bandwidth;
    out.add(r.name(), {{"batch", static_cast<double>(r.count)},
                       {"shoal_ms", time},
                       {"vendor_ms", vendor},
                       {"floor_ms", floor},
                       {"floors", time / floor},
                       {"target", r.target > 0 ? r.target : NAN},
                       {"speed_up", vendor / time},
                       {"residual", ratio}});
  }
}

}  // namespace shoal::bench
