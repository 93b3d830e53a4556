// The problems that the benchmark times.
#pragma once

#include <string>
#include <vector>

#include "reference/host_batch.hpp"

namespace shoal::bench {

using detail::routine;
using detail::scalar_type;
using reference::layout;
using reference::short_name;

struct row {
  routine what;  ///< solve, solve_spd or lstsq; or for their own suite, eigh or svd.
  scalar_type type;
  index_t m, n, k;
  index_t count;
  /// On the GPU, the most multiples of the floor; on the CPU, the least speed-up. 0 for none.
  double target = 0;
  layout order = layout::row_major;
  /// The batch is part of the question, and so of the name; otherwise it only fills the machine.
  bool has_chosen_batch = false;

  /// Such as "lstsq f32 32x4 row", "solve_spd f64 16 k4 col" or "solve f32 7 row @256".
  std::string name() const;
  bool is_spectral() const { return what == routine::eigh || what == routine::svd; }
  /// The bytes of the operands and the results.
  double bytes() const;
};

/// The rows that have speed targets, in both memory orders.
std::vector<row> gpu_rows();
std::vector<row> cpu_rows();
/// The same for eigh and svd.
std::vector<row> spectral_rows();
/// Sizes past the registers, for the choice of route.
std::vector<row> large_rows();

/// Both orders of "routine,type,size[,sides][@batch]", such as "lstsq,f32,100x10,4". The default
/// batch has about 400 MB.
std::vector<row> custom_rows(const std::string& description);

}  // namespace shoal::bench
