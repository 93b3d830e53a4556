#include "staged/regression.hpp"

#include <algorithm>

#include "shoal/steps/regression_merges.hpp"
#include "staged/regression_teams.hpp"

namespace shoal::detail::staged {
namespace {

/// A call may take 64 MiB and a tenth of its operands' bytes. The inverses in flight, the slots and
/// a recording each get this and some of the tenth, and the workspaces twice this.
constexpr index_t spare_bytes = index_t{12} << 20;
constexpr index_t most_row_workers = 8192;

class regression {
  using segment_rows = factor_segments<>::rows;

 public:
  regression(runner& on, const regression_job& work) : on_(on), work_(work), data_(work.data) {
    if (data_.rows.grouped) find_groups();
  }

  void regress() {
    regression_outputs out = work_.out;
    out.read_back = work_.robust || work_.describes_rows;
    if (rows().has_short()) share_design(short_variant());
    const problem_factors roots = build_tree(segment_rows::of_slots, out);
    problem_factors middles{};
    if (work_.robust) {
      out.per_y_unit = allocate<double>(rows().problems);
      regression_outputs first_pass{.statuses = out.statuses, .per_y_unit = out.per_y_unit};
      first_pass.terms[0] = out.terms[0];
      first_pass.last = rows().problems;
      fit(first_pass, roots, nullptr);
      middles = build_tree(segment_rows::times_residuals, out);
    }

    index_t in_flight = rows().problems;
    if (work_.wants_leverage) {
      const index_t each = std::max<index_t>(data_.n * data_.n, 1);
      in_flight = std::min(in_flight, spare_bytes / (each * index_t{sizeof(double)}));
      out.inverses = allocate<double>(in_flight * each);
    }
    for (out.first = 0; out.first < rows().problems; out.first = out.last) {
      out.last = std::min(out.first + in_flight, rows().problems);
      fit(out, roots, work_.robust ? &middles : nullptr);
      if (work_.describes_rows) describe(out);
    }
  }

  void add_rows() {
    if (rows().has_short()) {
      const variant kernel = variant_for(rows().problems, scalar_type::f64);
      share_design(kernel);
      launch_teams(factor_segments<>{{data_}, segment_rows::of_short_problems, work_.factors, {}},
                   kernel, rows().problems, facts_for(kernel));
    }
    if (rows().has_long()) merge(build_tree(segment_rows::of_slots, {}));
  }

  void merge(const problem_factors& from) {
    launch_untyped(merge_problems{{data_}, work_.factors, from},
                   from.tasks(rows(), rows().problems));
  }

  void solve() {
    fit_factors step{{data_}, work_.out, {work_.factors, false}, {}, false};
    step.out.last = rows().problems;
    launch_typed(step, step.from.tasks(rows(), rows().problems));
  }

 private:
  const partition& rows() const { return data_.rows; }

  template <class T>
  T* allocate(index_t count) {
    return static_cast<T*>(memory_.emplace_back(on_.allocate(count * index_t{sizeof(T)})).get());
  }

  void launch(any_step erased, index_t tasks) {
    erased.most_workspace_bytes = 2 * spare_bytes + work_.operand_bytes / 40;
    if (tasks > 0) on_.launch(erased, tasks);
  }
  /// For a step that reads neither data nor results.
  template <class Step>
  void launch_untyped(const Step& step, index_t tasks) {
    launch(erase_as<double>(step, scalar_type::f64), tasks);
  }
  template <class Step>
  void launch_typed(const Step& step, index_t tasks) {
    launch(erase_real(step, work_.type), tasks);
  }
  /// `third` is the step's third template argument.
  template <class Step>
  void launch_teams(const Step& step, variant kernel, index_t count, index_t third) {
    any_step erased = erase_real(step, work_.type);
    erased.sizes = {kernel.cols, kernel.lanes, third};
    erased.most_registers = kernel.most_registers();
    erased.threads = kernel.threads(count);
    launch(erased, ceil_div(count, warp_size / kernel.lanes));
  }

  /// Only launches that fill the GPU are worth a kernel for each kind of call.
  index_t facts_for(variant kernel) const {
    if (kernel.cols == 0) return 0;
    const index_t unshared = data_.recording_bytes > 0 ? 0 : fact::unshared;
    if (kernel.lanes == warp_size) return unshared;
    return unshared + (work_.weighted ? 0 : fact::unweighted) +
           (work_.ordered ? 0 : fact::in_order) + facts_of(data_);
  }

  variant variant_for(index_t teams, scalar_type works_in) const {
    const bool fits = data_.n > 0 && data_.n <= most_coefficients_in_registers;
    if (!fits || work_.most_team_lanes == 0) return {};
    const int lanes = team_lanes(data_.n, works_in, teams, work_.shares_design);
    return {data_.n, std::min(lanes, work_.most_team_lanes), works_in};
  }
  /// Both passes of a robust fit take one kernel, so that they keep the same columns.
  variant short_variant() const {
    return work_.robust ? variant{} : variant_for(rows().problems, work_.type);
  }

  void find_groups() {
    partition& groups = data_.rows;
    groups.malformed = allocate<int>(1);
    on_.clear(groups.malformed, sizeof(int));
    launch_untyped(check_groups{groups, work_.ordered ? groups.rows : 0, work_.table_rows}, 1);
    if (!groups.has_long()) return;
    groups.owners = allocate<index_t>(groups.slots());
    launch_untyped(find_owners{groups}, 1);
  }

  /// Records a shared design for the given kernel, unless that would take too much memory.
  void share_design(variant kernel) {
    if (!work_.shares_design || rows().rows == 0) return;
    const index_t bytes = bytes_of(kernel.works_in);
    const index_t height =
        regression_block_rows(kernel.lanes, kernel.cols > 0 ? kernel.cols : unbounded, bytes);
    const index_t each =
        recording_size(std::min(rows().rows, rows().segment), data_.n, height) * bytes;
    if (each * rows().windows() > spare_bytes + work_.operand_bytes / 30) return;
    data_.recording_bytes = each;
    data_.recordings = allocate<unsigned char>(each * rows().windows());
    launch_teams(record_design<>{{data_}}, kernel, rows().windows(),
                 kernel.works_in == scalar_type::f64 ? 1 : 0);
  }

  /// Leaves the factor of each long problem in the slot of its first segment.
  problem_factors build_tree(segment_rows takes, const regression_outputs& out) {
    if (!rows().has_long()) return {};
    const index_t size = factor_size(data_.n);
    const operand slots{allocate<double>(rows().slots() * size), size, 1, 0};
    const bool plain = takes == segment_rows::of_slots;
    const variant kernel = plain ? variant_for(rows().slots(), scalar_type::f64) : variant{};
    if (plain) share_design(kernel);
    launch_teams(factor_segments<>{{data_}, takes, slots, out}, kernel, rows().slots(),
                 facts_for(kernel));
    for (index_t spacing = 1; spacing < rows().windows(); spacing *= merge_segments::fan_in) {
      launch_untyped(merge_segments{{data_}, slots, spacing}, sparse_tasks(rows().slots()));
    }
    return {slots, true};
  }

  void fit(const regression_outputs& out, const problem_factors& roots,
           const problem_factors* middles) {
    const index_t count = out.last - out.first;
    const bool robust = middles != nullptr;
    if (rows().has_short()) {
      launch_teams(fit_rows<>{{data_}, out, robust}, short_variant(), count,
                   facts_for(short_variant()));
    }
    if (rows().has_long()) {
      launch_typed(fit_factors{{data_}, out, roots, robust ? *middles : roots, robust},
                   roots.tasks(rows(), count));
    }
  }

  void describe(const regression_outputs& out) {
    const index_t most_rows = rows().rows * (rows().grouped ? 1 : out.last - out.first);
    const index_t workers = std::min(ceil_div(most_rows, describe_rows::length), most_row_workers);
    launch_typed(describe_rows{data_, out, work_.fitted, work_.resid, work_.leverage, workers},
                 workers);
  }

  runner& on_;
  const regression_job& work_;
  regression_data data_;
  std::vector<std::shared_ptr<void>> memory_;
};

void run_wave(runner& on, const regression_job& work) {
  using enum regression_job::call;
  regression steps(on, work);
  switch (work.what) {
    case regress:
      return steps.regress();
    case add_rows:
      return steps.add_rows();
    case merge_factors:
      return steps.merge({work.others, false});
    case solve_factors:
      return steps.solve();
  }
}

/// Problems [first, first + count) of a job without groups.
regression_job part_of(regression_job work, index_t first, index_t count) {
  const auto skip = [&](operand& o, index_t bytes) {
    if (o.data != nullptr) o.data = static_cast<char*>(o.data) + first * o.batch_stride * bytes;
  };
  regression_outputs& out = work.out;
  for (operand& o : out.terms) skip(o, bytes_of(work.type));
  for (operand* o : {&work.data.x, &work.data.y, &work.data.weights, &out.cov, &out.r2, &out.adj_r2,
                     &out.f, &out.rss, &work.fitted, &work.resid, &work.leverage}) {
    skip(*o, bytes_of(work.type));
  }
  skip(work.factors, sizeof(double));
  const auto skip_lists = [&](auto*&... lists) { ((lists += lists != nullptr ? first : 0), ...); };
  skip_lists(out.nobs, out.df_resid, out.ranks, out.statuses);
  work.data.rows.problems = count;
  return work;
}

}  // namespace

void run(runner& on, const regression_job& work) {
  const partition& rows = work.data.rows;
  if (rows.problems == 0) return;
  if (rows.grouped || !rows.has_long()) return run_wave(on, work);

  // The slots of long responses to a shared design can outweigh the responses.
  const index_t each = rows.windows() * factor_size(work.data.n) * (work.robust ? 16 : 8);
  const index_t most = greater<index_t>((spare_bytes + work.operand_bytes / 25) / each, 1);
  const index_t size = ceil_div(rows.problems, ceil_div(rows.problems, most));
  for (index_t first = 0; first < rows.problems; first += size) {
    run_wave(on, part_of(work, first, lesser(size, rows.problems - first)));
  }
}

}  // namespace shoal::detail::staged
