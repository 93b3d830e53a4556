// Factoring the rows of several regressions at once, one in each lane of a pack.
#pragma once

#include <span>

#include "batch/job.hpp"
#include "shoal/steps/regression_passes.hpp"

namespace shoal::detail::host {

/// Visits what a regression factor consists of, but for its depth, in the order of `factoring`.
template <class Factor, class Visit>
void for_each_number(Factor& factor, Visit visit) {
  for (int c = 0; c < factor.n(); ++c) {
    for (int r = 0; r <= c; ++r) visit(factor.scaled.r(r, c));
    visit(factor.scaled.c(c, 0));
    visit(factor.exponents[c]);
  }
  visit(factor.scaled.rss[0]);
  visit(factor.y_exponent);
  visit(factor.observations);
}

constexpr index_t numbers_of_factor(index_t n) { return n * (n + 5) / 2 + 3; }

struct factoring {
  /// Takes up to `width` assignments, each of at least one row. Number i of lane l's factor goes to
  /// `numbers[i * width + l]`.
  void (*run)(const regression_data& data, std::span<const assignment> lanes, double* numbers,
              workspace space) = nullptr;
  int width = 1;

  index_t workspace_bytes(index_t n) const {
    const footprint f{1, 1, width * index_t{sizeof(double)}};
    return regression_factor_bytes(f, n) + regression_block_bytes(f, n) +
           reflection_sweeps_bytes(f, n, 1);
  }
};

/// On the widest packs that the processor and SHOAL_SIMD allow, if any.
factoring pack_factoring(scalar_type type);

}  // namespace shoal::detail::host
