// Runs the batched regression on tables, in any of its layouts and on any back end.
#pragma once

#include <optional>

#include "cpu/backend.hpp"
#include "reference/regression.hpp"
#include "reference/scoped_setting.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {

using reference::fit;
using reference::table;

struct fitter {
  enum class place { cpu, emulated_warps, emulated_teams, gpu };
  place on;
  scalar_type type;
  std::string_view simd = {};  ///< An instruction set, in place of the widest.
};

void PrintTo(const fitter& f, std::ostream* out);
std::vector<fitter> all_fitters();

enum class arranged {
  apart,     ///< A design for each problem.
  shared,    ///< The first table's design and weights for all.
  groups,    ///< One table after another, by offsets, with stray rows before and after.
  shuffled,  ///< The same through an order.
};

struct fit_request {
  std::vector<table> tables;
  arranged as = arranged::apart;
  regression_options options = {};
  standard_errors errors = standard_errors::classical;
  /// By `add_rows` twice over, into two factors that are merged, and so with each row three times.
  bool by_factors = false;
  /// x is column-major, and y has a gap after each entry.
  bool by_columns = false;
  turn_order turns = turn_order::forward;
  /// In place of the second offset.
  std::optional<index_t> wrong_offset = {};
};

class regression : public ::testing::TestWithParam<fitter> {
 protected:
  void SetUp() override {
    if (on.on == fitter::place::gpu && !have_gpu()) GTEST_SKIP() << "this machine has no GPU";
    if (on.simd.empty()) return;
    simd_.emplace("SHOAL_SIMD", std::string(on.simd));
    if (detail::host::instruction_set() != on.simd) GTEST_SKIP() << "not on this processor";
  }

  std::vector<fit> run(const fit_request& asked) const;

  /// Random rows around a plane, exact in the type. `holes` is the chance of a NaN in an entry.
  table make(index_t m, index_t p = 4, double holes = 0, bool weighted = false);

  /// Each result to `units` roundings of the largest of its kind, and NaN in the same places.
  void expect_same(const fit& got, const fit& expected, double units = 200) const;
  void expect_textbook(const fit_request& asked) const;

  const fitter on = GetParam();
  const double eps = reference::epsilon(on.type);
  std::mt19937_64 bits{20261225};

 private:
  std::optional<reference::scoped_setting> simd_;
};

/// NaN equals NaN.
bool identical(const fit& a, const fit& b);

}  // namespace shoal::testing
