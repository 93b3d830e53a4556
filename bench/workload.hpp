// A row's data: a pool of distinct random problems, repeated to fill the batch.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "rows.hpp"

namespace shoal::bench {

/// Where a row's operands are, on either side of the bus.
struct buffers {
  std::byte *a, *b, *x, *rss;
  int* ranks;
  status* statuses;
};

class workload {
 public:
  explicit workload(const row& r);

  const row& shape() const { return row_; }
  /// The packed bytes of one copy of the pool.
  std::vector<std::byte> pool_a(layout order) const;
  std::vector<std::byte> pool_b(layout order) const;

  std::size_t bytes(index_t rows, index_t cols) const;

  /// The row as the back ends take it.
  detail::job job(const buffers& at) const;
  /// The row through the host API, argument checks included.
  void solve(executor where, const buffers& at) const;

  /// Throws unless every problem's solution, the top n of `rows` rows, has a passing residual
  /// ratio. Returns the worst.
  double check(const std::string& who, std::span<const std::byte> solutions, index_t rows,
               layout order) const;

 private:
  detail::job_operands operands(const buffers& at) const;

  row row_;
  std::vector<reference::matrix> a_, b_;
};

double median(std::vector<double> values);

}  // namespace shoal::bench
