#include "sweep_rows.hpp"

#include <algorithm>
#include <array>

namespace shoal::bench {
namespace {

using enum scalar_type;

constexpr std::array routines{routine::solve_spd, routine::solve, routine::lstsq};
constexpr std::array<index_t, 10> sampled_sizes{3, 7, 16, 17, 32, 33, 64, 65, 128, 256};

/// With this, least squares passes through the targets' 32 x 4 and 64 x 8.
constexpr index_t rows_per_column = 8;
constexpr index_t largest_batch = index_t{1} << 20;
constexpr double cpu_batch_bytes = 1e8;
/// Five times an H100's L2 cache, as in the rows that have targets.
constexpr double gpu_batch_bytes = 2.7e8;
constexpr double least_bounded_bytes = 1e8;
/// Enough for 2^20 problems of order 17.
constexpr double most_batch_bytes = 1.5e9;

std::vector<index_t> sizes_up_to(index_t last) {
  std::vector<index_t> sizes;
  for (index_t n = 1; n <= last; ++n) {
    if (n <= 33 || n % 16 <= 1) sizes.push_back(n);
  }
  return sizes;
}

row filling(double bytes, routine what, scalar_type type, index_t n, index_t k = 1,
            layout order = layout::row_major) {
  row r{what, type, what == routine::lstsq ? rows_per_column * n : n, n, k, 1, 0, order};
  r.count = std::min(static_cast<index_t>(bytes / r.bytes()), largest_batch);
  return r;
}

void add_batches(row r, std::vector<row>& rows) {
  r.has_chosen_batch = true;
  for (r.count = 1; r.count <= largest_batch && r.bytes() <= most_batch_bytes; r.count *= 16) {
    rows.push_back(r);
  }
}

}  // namespace

std::vector<row> gpu_sweep_rows() {
  std::vector<row> rows;
  for (const routine what : routines) {
    for (const index_t n : sizes_up_to(257)) rows.push_back(filling(gpu_batch_bytes, what, f32, n));
  }
  const auto sample = [&](scalar_type type, index_t k, layout order) {
    for (const routine what : routines) {
      for (const index_t n : sampled_sizes) {
        rows.push_back(filling(gpu_batch_bytes, what, type, n, k, order));
      }
    }
  };
  for (const scalar_type type : {f64, c64, c128}) sample(type, 1, layout::row_major);
  sample(f32, 1, layout::col_major);
  sample(f32, 4, layout::row_major);
  for (const routine what : routines) {
    for (const index_t n : sampled_sizes) add_batches(filling(gpu_batch_bytes, what, f32, n), rows);
  }
  return rows;
}

std::vector<row> cpu_sweep_rows() {
  std::vector<row> rows;
  for (const routine what : routines) {
    for (const index_t n : sizes_up_to(129)) rows.push_back(filling(cpu_batch_bytes, what, f64, n));
  }
  return rows;
}

double cliff_bound(const row& r) {
  if (r.k > 4 || r.bytes() < least_bounded_bytes) return 0;
  std::vector<row> above = gpu_rows();
  std::erase_if(above, [&](const row& other) {
    return other.what != r.what || other.type != r.type || other.m < r.m || other.n < r.n;
  });
  if (above.empty()) return 0;
  const row next = std::ranges::min(above, {}, &row::n);
  return next.m == r.m && next.n == r.n && r.k == 1 ? next.target : 1.5 * next.target;
}

}  // namespace shoal::bench
