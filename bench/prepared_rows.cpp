#include "prepared_rows.hpp"

#include <exception>
#include <iostream>

#include "cpu/threads.hpp"
#include "one_lapack_thread.hpp"

namespace shoal::bench {

prepared_rows::prepared_rows(const std::vector<row>& rows) : rows_(rows), workloads_(rows.size()) {
  const one_lapack_thread alone;
  const int threads = detail::host::max_threads();
  std::cerr << "compiling for " << rows.size() << " rows on " << threads << " threads\n";
  const auto prepare_range = [&](int /*thread*/, index_t first, index_t last) {
    for (index_t i = first; i < last; ++i) {
      try {
        workloads_[i] = std::make_unique<workload>(rows[i]);
        workloads_[i]->solve(prepare(gpu{}), {});
      } catch (const std::exception&) {
        // The row tries again in its turn.
      }
    }
  };
  detail::host::for_each_range(std::ssize(rows), threads, prepare_range);
}

std::unique_ptr<workload> prepared_rows::take(std::size_t i) {
  return workloads_[i] ? std::move(workloads_[i]) : std::make_unique<workload>(rows_[i]);
}

}  // namespace shoal::bench
