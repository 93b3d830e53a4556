// The steps of a regression that read the data.
//
// The first three take the number of coefficients and the lanes of a team, and then keep everything
// in registers, with several teams in a warp. Without them a warp is one team with a workspace, and
// works in double precision. `Facts` is a sum of `fact`s.
#pragma once

#include "shoal/steps/regression_facts.hpp"

namespace shoal::detail {

template <int Lanes, int Size, convergence Together, class Machine>
SHOAL_FN auto team_within(const lanes<Size, Together, Machine>& /*warp*/) {
  return lanes<Lanes, Together, Machine>{};
}
template <int Lanes>
SHOAL_FN thread team_within(const thread& g) {
  return g;
}

/// What a team has to factor.
struct assignment {
  segment_name segment;
  row_range range;
  bool mine;
};

/// How a step fills its factor, unless the CPU has done that on packs.
template <class T>
struct gather_now {
  template <class... Arguments>
  SHOAL_FN void operator()(const regression_data& all, Arguments&&... arguments) const {
    all.gather<T>(arguments...);
  }
};

template <index_t Cols, index_t Lanes>
struct teams {
  static constexpr int lanes = warp_size;
  static constexpr bool is_heavy = true;
  regression_data data;

  SHOAL_FN index_t workspace_bytes(int group_lanes, index_t /*scalar_bytes*/) const {
    const footprint f{group_lanes, group_lanes, sizeof(double)};
    return regression_factor_bytes(f, data.n) + regression_scratch_bytes(f, data.n);
  }

  /// What the calling team takes, of as many things as the launch has teams.
  template <class Group>
  static SHOAL_FN index_t share(const Group& g, const task& t) {
    return t.problem * (warp_size / Lanes) + g.rank() / Lanes;
  }

  /// Calls `use(mesh, factor, space)` with an empty factor.
  template <class Work, class Group, class Use>
  SHOAL_FN void with_factor(const Group& g, const task& t, bool stores, Use use) const {
    const auto team = team_within<Lanes>(g).storing(stores);
    const upright_mesh<plain_t<decltype(team)>> mesh(team);
    if constexpr (Cols > 0) {
      in_registers space;
      auto factor = make_regression_factor<Work>(mesh, fixed<Cols>{}, space);
      use(mesh, factor, space);
    } else {
      workspace space = t.space;
      auto factor = make_regression_factor<Work>(mesh, data.n, space);
      use(mesh, factor, space);
    }
  }
};

/// A team for each segment of a shared design. `Wide` is for the replay by `factor_segments`.
template <index_t Cols = 0, index_t Lanes = warp_size, index_t Wide = 1>
struct record_design : teams<Cols, Lanes> {
  static constexpr const char* name = "record_design";

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const regression_data& all = this->data;
    const bool mine = this->share(g, t) < all.rows.windows();
    const segment_name s{0, mine ? this->share(g, t) : 0};
    const row_range range = all.rows.rows_of(s);
    const auto use = [&](const auto& mesh, auto& factor, auto space) SHOAL_INLINE_LAMBDA {
      all.recording(factor, s.number)
          .record(mesh, factor, mine ? range.count : 0, all.table<T>(0, range.first), space);
    };
    this->template with_factor<choose_t<Wide != 0, double, T>>(g, t, mine, use);
  }
};

/// A team for each short problem, from its rows to its results.
template <index_t Cols = 0, index_t Lanes = warp_size, index_t Facts = 0>
struct fit_rows : teams<Cols, Lanes> {
  static constexpr const char* name = "fit_rows";
  regression_outputs out;
  bool robust;  ///< Only with a workspace, and after a launch without it.

  SHOAL_FN index_t workspace_bytes(int group_lanes, index_t scalar_bytes) const {
    const footprint f{group_lanes, group_lanes, sizeof(double)};
    return teams<Cols, Lanes>::workspace_bytes(group_lanes, scalar_bytes) +
           regression_model_bytes(f, this->data.n);
  }

  SHOAL_FN assignment assigned(const regression_data& all, index_t place) const {
    const index_t wanted = out.first + place;
    const index_t problem = lesser(wanted, out.last - 1);
    const row_range range = all.rows.rows_of(problem);
    return {{problem, 0}, range, wanted < out.last && range.count <= all.rows.segment};
  }

  template <class T, class Group, class Gather = gather_now<T>>
  SHOAL_FN void run(const Group& g, const task& t, Gather gather = {}) const {
    const regression_data all = assuming<Cols, Facts>(this->data);
    const assignment given = assigned(all, this->share(g, t));
    const index_t problem = given.segment.problem;
    row_range range = given.range;
    const bool mine = given.mine;
    if (!g.vote(mine)) return;
    if (!mine) range.count = 0;

    const auto use = [&](const auto& mesh, auto& factor, auto space) SHOAL_INLINE_LAMBDA {
      gather(all, mesh, factor, given.segment, range, space);
      if (all.rows.is_malformed()) factor.fail();
      out.fit<T>(mesh, factor, all, problem, space, [&](auto& model, auto rest) {
        if (Cols > 0 || !robust) return;
        factor.clear();
        factor.add(mesh, range.count, out.residuals(all.table<T>(problem, range.first), problem),
                   rest);
        mesh.group.sync();
        model.use_sandwich(mesh, factor, rest);
      });
    };
    this->template with_factor<choose_t<(Cols > 0), T, double>>(g, t, mine, use);
  }
};

/// A team for each slot, which it fills with the factor of its segment. Or else one for each short
/// problem, whose rows it adds to the caller's factor.
template <index_t Cols = 0, index_t Lanes = warp_size, index_t Facts = 0>
struct factor_segments : teams<Cols, Lanes> {
  static constexpr const char* name = "factor_segments";
  enum class rows { of_slots, of_short_problems, times_residuals };
  rows takes;
  operand factors;
  regression_outputs out;  ///< For the residuals, which need a workspace.

  SHOAL_FN assignment assigned(const regression_data& all, index_t place) const {
    const bool adds = takes == rows::of_short_problems;
    segment_name s{-1, 0};
    if (adds && place < all.rows.problems && all.rows.rows_of(place).count <= all.rows.segment) {
      s.problem = place;
    }
    if (!adds && place < all.rows.slots()) s = all.rows.in_slot(place);
    const bool mine = s.problem >= 0;
    return {s, mine ? all.rows.rows_of(s) : row_range{0, 0}, mine};
  }

  template <class T, class Group, class Gather = gather_now<T>>
  SHOAL_FN void run(const Group& g, const task& t, Gather gather = {}) const {
    const regression_data all = assuming<Cols, Facts>(this->data);
    const index_t place = this->share(g, t);
    const bool adds = takes == rows::of_short_problems;
    const assignment given = assigned(all, place);
    segment_name s = given.segment;
    const row_range range = given.range;
    const bool mine = given.mine;
    const bool changes = mine && (range.count > 0 || all.rows.is_malformed());
    if (!g.vote(changes)) return;
    if (!mine) s.problem = 0;

    const auto use = [&](const auto& mesh, auto& factor, auto space) SHOAL_INLINE_LAMBDA {
      if (Cols == 0 && takes == rows::times_residuals) {
        const auto source = out.residuals(all.table<T>(s.problem, range.first), s.problem);
        factor.add(mesh, range.count, source, space);
      } else {
        gather(all, mesh, factor, s, range, space);
      }
      if (adds) {
        const auto before = [&](int /*number*/) { return column_of<const double>(factors, place); };
        merge_saved(mesh, factor, changes ? 1 : 0, before, space);
        mesh.group.sync();
      }
      if (all.rows.is_malformed()) factor.fail();
      save(mesh, factor, column_of<double>(factors, mine ? place : 0));
    };
    this->template with_factor<double>(g, t, changes, use);
  }
};

/// Fitted values, residuals and leverages, a lane to a row, for the problems that were just fitted.
struct describe_rows {
  static constexpr const char* name = "describe_rows";
  static constexpr int lanes = warp_size;
  static constexpr bool is_heavy = true;
  static constexpr index_t length = 256;
  regression_data data;
  regression_outputs out;
  operand fitted, resid, leverage;
  index_t workers;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const partition& rows = data.rows;
    if (rows.is_malformed()) return;
    const index_t begin = rows.grouped ? rows.offsets[out.first] : out.first * rows.rows;
    const index_t end = rows.grouped ? rows.offsets[out.last] : out.last * rows.rows;
    for (index_t first = begin + t.problem * length; first < end; first += workers * length) {
      share_out(g, first, lesser(first + length, end), [&](index_t i) {
        const index_t problem = rows.grouped ? rows.group_at(i) : i / rows.rows;
        describe(data.table<T>(problem, 0), problem, rows.grouped ? i : i - problem * rows.rows);
      });
    }
  }

 private:
  template <class T>
  SHOAL_FN void describe(const table_rows<T>& table, index_t problem, index_t i) const {
    const index_t at = table.place(i);
    const auto coefficients = column_of<const T>(out.terms[int(term::coef)], problem);
    const double nan = not_a_number<double>();
    double value = out.statuses[problem] == status::ok ? 0 : nan;
    for (int j = 0; j < data.n; ++j) {
      value = fused(double(table.entry(at, j)), double(in_prediction(coefficients[j])), value);
    }
    const double residual = table.y[at] - value;
    if (fitted.data != nullptr) column_of<T>(fitted, problem)[at] = T(value);
    if (resid.data != nullptr) column_of<T>(resid, problem)[at] = T(residual);
    if (leverage.data == nullptr) return;

    const double* const inverse = out.inverses + (problem - out.first) * data.n * data.n;
    const double root = sqrt(double(table.weight(at)));
    double squares = residual == residual && root > 0 ? 0 : nan;
    for (int j = 0; j < data.n; ++j) {
      double sum = 0;
      for (int k = 0; k <= j; ++k)
        sum = fused(double(table.entry(at, k)), inverse[k * data.n + j], sum);
      squares = add_square(sum * root, squares);
    }
    column_of<T>(leverage, problem)[at] = T(squares);
  }
};

}  // namespace shoal::detail
