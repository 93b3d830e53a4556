// The steps of a regression that read saved factors: merging them, and fitting from them.
#pragma once

#include "shoal/steps/regression_passes.hpp"

namespace shoal::detail {

/// One level of the tree. The slot of every (`fan_in` * `spacing`)th segment takes in those at
/// intervals of `spacing` after it.
struct merge_segments : teams<0, warp_size> {
  static constexpr const char* name = "merge_segments";
  static constexpr index_t fan_in = 64;
  operand slots;
  index_t spacing;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const partition& rows = data.rows;
    const segment_name s = rows.in_slot(t.problem);
    if (s.problem < 0 || s.number % (fan_in * spacing) != 0) return;
    const index_t after = ceil_div(rows.rows_of(s.problem).count, rows.segment) - s.number;
    const index_t count = lesser(index_t{fan_in}, ceil_div(after, spacing));
    if (count == 1) return;
    const auto child = [&](int i) {
      return column_of<const double>(slots, rows.slot_of({s.problem, s.number + i * spacing}));
    };
    with_factor<double>(g, t, true, [&](const auto& mesh, auto& factor, auto space) {
      merge_saved(mesh, factor, count, child, space);
      mesh.group.sync();
      save(mesh, factor, column_of<double>(slots, t.problem));
    });
  }
};

/// Factors of whole problems: the caller's, or those that the tree left for the long ones.
struct problem_factors {
  operand factors;
  bool in_slots;

  /// How many tasks it takes to meet each of `problems` consecutive problems once.
  SHOAL_FN index_t tasks(const partition& rows, index_t problems) const {
    return in_slots && rows.grouped ? rows.windows() : problems;
  }
  /// The problem of a task, or -1.
  SHOAL_FN index_t problem(const partition& rows, index_t task, index_t first, index_t last) const {
    const index_t found = in_slots && rows.grouped ? rows.owners[2 * task + 1] : first + task;
    return first <= found && found < last ? found : -1;
  }
  SHOAL_FN strided<const double> of(const partition& rows, index_t problem) const {
    return column_of<const double>(factors, in_slots ? rows.slot_of({problem, 0}) : problem);
  }
};

/// Adds the rows of one factor to another, for each problem.
struct merge_problems : teams<0, warp_size> {
  static constexpr const char* name = "merge_problems";
  operand into;
  problem_factors from;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const index_t problem = from.problem(data.rows, t.problem, 0, data.rows.problems);
    if (problem < 0) return;
    const auto either = [&](int i) {
      return i == 0 ? column_of<const double>(into, problem) : from.of(data.rows, problem);
    };
    with_factor<double>(g, t, true, [&](const auto& mesh, auto& factor, auto space) {
      merge_saved(mesh, factor, 2, either, space);
      mesh.group.sync();
      save(mesh, factor, column_of<double>(into, problem));
    });
  }
};

/// From the factor of each problem to its results.
struct fit_factors : teams<0, warp_size> {
  static constexpr const char* name = "fit_factors";
  regression_outputs out;
  problem_factors from, middles;
  bool robust;

  SHOAL_FN index_t workspace_bytes(int group_lanes, index_t scalar_bytes) const {
    return teams::workspace_bytes(group_lanes, scalar_bytes) +
           regression_model_bytes({group_lanes, group_lanes, sizeof(double)}, data.n);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const index_t problem = from.problem(data.rows, t.problem, out.first, out.last);
    if (problem < 0) return;
    with_factor<double>(g, t, true, [&](const auto& mesh, auto& factor, auto space) {
      const auto load = [&](const problem_factors& saved, workspace rest) {
        const auto only = [&](int /*number*/) { return saved.of(data.rows, problem); };
        merge_saved(mesh, factor, 1, only, rest);
      };
      load(from, space);
      out.fit<T>(mesh, factor, data, problem, space, [&](auto& model, workspace rest) {
        if (!robust) return;
        factor.clear();
        load(middles, rest);
        model.use_sandwich(mesh, factor, rest);
      });
    });
  }
};

}  // namespace shoal::detail
