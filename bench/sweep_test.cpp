// The parts of the sweeps that need no GPU: the rows, the bounds and the verdicts.
#include "sweep.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "shoal/error.hpp"
#include "sweep_rows.hpp"

namespace shoal::bench {
namespace {

using enum routine;
using enum scalar_type;
using names = std::vector<std::string>;

std::set<std::string> names_of(const std::vector<row>& rows) {
  std::set<std::string> all;
  for (const row& r : rows) all.insert(r.name());
  return all;
}

names listed(const report& out, const std::string& title) {
  names found;
  for (const finding& f : out.current().lists.at(title)) found.push_back(f.name);
  return found;
}

double bound(routine what, scalar_type type, index_t m, index_t n, index_t k = 1) {
  return cliff_bound({what, type, m, n, k, index_t{1} << 20});
}

TEST(sweep_rows, cover_sizes_types_orders_sides_and_batches) {
  const std::vector<row> rows = gpu_sweep_rows();
  const auto all = names_of(rows);
  EXPECT_EQ(all.size(), rows.size());
  for (const char* name :
       {"solve_spd f32 1 row", "solve f32 31 row", "solve f32 49 row", "lstsq f32 2056x257 row",
        "solve f64 17 row", "solve_spd c64 65 row", "lstsq c128 24x3 row", "solve f32 33 col",
        "solve_spd f32 64 k4 row", "solve f32 256 row @1", "solve_spd f32 17 row @1048576"}) {
    EXPECT_TRUE(all.contains(name)) << name;
  }
  EXPECT_FALSE(all.contains("solve f32 34 row"));
  const auto is_main = [](const row& r) {
    return r.type == f32 && r.k == 1 && r.order == layout::row_major && !r.has_chosen_batch;
  };
  EXPECT_EQ(std::ranges::count_if(rows, is_main), 3 * (33 + 2 * 14));
  for (const row& r : rows) {
    EXPECT_TRUE(r.count >= 1 && r.count <= 1 << 20 && r.bytes() <= 1.5e9) << r.name();
  }
}

// The JSON has one entry for each name.
TEST(rows, of_a_suite_have_different_names) {
  for (const auto& rows : {gpu_rows(), spectral_rows(), large_rows(), cpu_rows()}) {
    EXPECT_EQ(names_of(rows).size(), rows.size());
  }
}

TEST(sweep_rows, on_the_cpu_are_double_to_129) {
  const std::vector<row> rows = cpu_sweep_rows();
  EXPECT_EQ(names_of(rows).size(), 3U * (33 + 2 * 6));
  for (const row& r : rows) {
    EXPECT_TRUE(r.type == f64 && r.k == 1 && r.n <= 129 && r.bytes() <= 1e8) << r.name();
    EXPECT_TRUE(r.bytes() > 0.99e8 || r.count == 1 << 20) << r.name();
  }
}

TEST(cliff_bound, is_the_target_at_a_row_that_has_one) {
  for (const row& r : gpu_rows()) EXPECT_EQ(cliff_bound(r), r.target) << r.name();
}

TEST(cliff_bound, comes_from_the_next_row_up_of_the_same_type) {
  EXPECT_DOUBLE_EQ(bound(solve_spd, f32, 7, 7), 1.5 * 1.3);
  EXPECT_DOUBLE_EQ(bound(solve_spd, f64, 7, 7), 1.5 * 1.15);
  EXPECT_DOUBLE_EQ(bound(solve_spd, f32, 17, 17), 1.5 * 2);
  EXPECT_DOUBLE_EQ(bound(solve, f32, 65, 65), 1.5 * 12);
  EXPECT_DOUBLE_EQ(bound(solve, f32, 32, 32, 4), 1.5 * 3.5);
  EXPECT_DOUBLE_EQ(bound(lstsq, f32, 128, 16), 1.5 * 2.2);
  EXPECT_DOUBLE_EQ(bound(lstsq, f32, 257, 4), 1.5 * 5);
}

TEST(cliff_bound, is_absent_outside_the_targets) {
  EXPECT_EQ(bound(solve, f32, 129, 129), 0);
  EXPECT_EQ(bound(solve, f64, 7, 7), 0);
  EXPECT_EQ(bound(solve_spd, c64, 16, 16), 0);
  EXPECT_EQ(bound(lstsq, f32, 264, 33), 0);
  EXPECT_EQ(bound(solve, f32, 16, 16, 5), 0);
  EXPECT_EQ(cliff_bound({solve, f32, 16, 16, 1, 4096}), 0);
}

TEST(sweep, lists_cliffs_losses_and_failures_and_goes_on) {
  // Shoal's time, the vendor's, the floor and the bound.
  const std::vector<comparison> found{
      {1, 2, 2, 1, 2, {}}, {}, {1, 3, 9, 1, 2, {}}, {1, 3, 2, 1, 0, {}}, {1, 9, NAN, 1, 0, {}}};
  std::vector<row> rows;
  for (index_t n = 1; n <= std::ssize(found); ++n) rows.push_back({solve, f32, n, n, 1, 1});
  const auto measure = [&](std::size_t i) {
    if (i == 1) throw error("a wrong result");
    return found[i].figures();
  };
  report out = report::silent();
  out.begin("sweep", "");
  EXPECT_FALSE(out.has_failures());
  sweep(rows, measure, out);

  EXPECT_EQ(out.current().rows.size(), 4U);
  EXPECT_EQ(listed(out, "failures"), names{"solve f32 2 row"});
  EXPECT_EQ(listed(out, "cliffs"), names{"solve f32 3 row"});
  EXPECT_EQ(listed(out, "losses"), names{"solve f32 4 row"});
  EXPECT_EQ(out.current().lists.at("cliffs").at(0).words, "3 floors; the bound is 2");
  EXPECT_TRUE(out.has_failures());
}

TEST(sweep, does_not_take_a_target_on_the_cpu_for_a_bound) {
  report out = report::silent();
  out.begin("sweep-cpu", "");
  const auto measure = [](std::size_t) {
    return std::vector<figure>{{"speed_up", 4}, {"target", 3}};
  };
  sweep({{solve, f64, 2, 2, 1, 1}}, measure, out);
  EXPECT_FALSE(out.current().lists.contains("cliffs"));
  EXPECT_EQ(listed(out, "losses"), names{});
  EXPECT_FALSE(out.has_failures());
}

}  // namespace
}  // namespace shoal::bench
