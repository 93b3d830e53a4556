#include "one_lapack_thread.hpp"
#include "suites.hpp"
#include "sweep.hpp"

namespace shoal::bench {

void run_cpu_sweep(const std::vector<row>& rows, report& out) {
  // OpenBLAS's gesv would share out even a 6 x 6 problem, and take many times longer for it.
  const one_lapack_thread alone;
  report each = report::silent();
  run_cpu({}, each);
  out.begin("sweep-cpu", each.current().facts);
  const auto measure = [&](std::size_t i) {
    run_cpu({rows[i]}, each);
    return each.current().rows.at(0).figures;
  };
  sweep(rows, measure, out);
}

}  // namespace shoal::bench
