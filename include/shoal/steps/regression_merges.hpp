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
    const auto takes_others = [&](index_t slot) { return children(rows.in_slot(slot)) > 1; };
    share_sparsely(g, t, rows.slots(), takes_others, [&](index_t slot) {
      const segment_name s = rows.in_slot(slot);
      const auto child = [&](int i) {
        return column_of<const double>(slots, rows.slot_of({s.problem, s.number + i * spacing}));
      };
      with_factor<double>(g, t, true, [&](const auto& mesh, auto& factor, auto space) {
        merge_saved(mesh, factor, children(s), child, space);
        mesh.group.sync();
        save(mesh, factor, column_of<double>(slots, slot));
      });
    });
  }

 private:
  /// The segment itself counts as one.
  SHOAL_FN index_t children(segment_name s) const {
    if (s.problem < 0 || s.number % (fan_in * spacing) != 0) return 0;
    const index_t all = ceil_div(data.rows.rows_of(s.problem).count, data.rows.segment);
    return lesser(index_t{fan_in}, ceil_div(all - s.number, spacing));
  }
};

/// Factors of whole problems: the caller's, or those that the tree left for the long ones.
struct problem_factors {
  operand factors;
  bool in_slots;

  /// How many tasks `for_each` takes for that many consecutive problems.
  SHOAL_FN index_t tasks(const partition& rows, index_t problems) const {
    return sparse_tasks(places(rows, problems));
  }
  /// Calls `visit(problem)` for the task's share of those in [first, last) that have a factor here.
  template <class Group, class Visit>
  SHOAL_FN void for_each(const Group& g, const task& t, const partition& rows, index_t first,
                         index_t last, Visit visit) const {
    const auto problem = [&](index_t place) {
      return in_slots && rows.grouped ? rows.owners[2 * place + 1] : first + place;
    };
    share_sparsely(
        g, t, places(rows, last - first),
        [&](index_t place) { return first <= problem(place) && problem(place) < last; },
        [&](index_t place) { visit(problem(place)); });
  }
  SHOAL_FN strided<const double> of(const partition& rows, index_t problem) const {
    return column_of<const double>(factors, in_slots ? rows.slot_of({problem, 0}) : problem);
  }

 private:
  SHOAL_FN index_t places(const partition& rows, index_t problems) const {
    return in_slots && rows.grouped ? rows.windows() : problems;
  }
};

/// Adds the rows of one factor to another, for each problem.
struct merge_problems : teams<0, warp_size> {
  static constexpr const char* name = "merge_problems";
  operand into;
  problem_factors from;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    from.for_each(g, t, data.rows, 0, data.rows.problems, [&](index_t i) { merge(g, t, i); });
  }

 private:
  template <class Group>
  SHOAL_FN void merge(const Group& g, const task& t, index_t problem) const {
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
    from.for_each(g, t, data.rows, out.first, out.last, [&](index_t i) { fit<T>(g, t, i); });
  }

 private:
  template <class T, class Group>
  SHOAL_FN void fit(const Group& g, const task& t, index_t problem) const {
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
