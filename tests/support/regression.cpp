#include "support/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "batch/regress.hpp"
#include "support/emulated_steps.hpp"
#include "support/memory.hpp"

namespace shoal::testing {
namespace {

using place = fitter::place;

/// The tables' rows, laid out as the request says. Rows of no table hold Inf.
template <class T>
struct laid_out {
  index_t count, p, y_step, m = 0;
  bool grouped, weighted;
  std::vector<index_t> offsets, order;
  std::vector<std::vector<index_t>> places;  ///< Of each table's rows.
  std::vector<T> x, y, weights;

  explicit laid_out(const fit_request& asked)
      : count(std::ssize(asked.tables)),
        p(std::ssize(asked.tables[0].x)),
        y_step(asked.by_columns ? 2 : 1),
        grouped(asked.as == arranged::groups || asked.as == arranged::shuffled),
        weighted(!asked.tables[0].weights.empty()),
        offsets{grouped ? 3 : 0} {
    for (const table& t : asked.tables) offsets.push_back(offsets.back() + t.rows());
    const index_t all = offsets.back() + (grouped ? 2 : 0);
    m = grouped ? all : all / count;
    order.resize(all);
    std::iota(order.begin(), order.end(), 0);
    if (asked.as == arranged::shuffled) std::ranges::shuffle(order, std::mt19937(1));
    x.assign(all * p, INFINITY);
    weights.assign(all, INFINITY);
    y.assign(all * y_step, INFINITY);
    for (index_t g = 0; g < count; ++g) {
      const table& t = asked.tables[g];
      places.emplace_back(order.begin() + offsets[g], order.begin() + offsets[g + 1]);
      for (index_t i = 0; i < t.rows(); ++i) {
        const index_t at = places[g][i];
        for (index_t j = 0; j < p; ++j)
          x[asked.by_columns ? j * all + at : at * p + j] = static_cast<T>(t.x[j][i]);
        y[at * y_step] = static_cast<T>(t.y[i]);
        if (weighted) weights[at] = static_cast<T>(t.weights[i]);
      }
    }
    if (asked.wrong_offset) offsets[1] = *asked.wrong_offset;
  }
};

/// The calls of regress.hpp, on a real back end or the emulated one.
struct caller {
  fitter on;
  turn_order turns;
  executor where = on.on == place::gpu ? executor(gpu{}) : executor(cpu{});

  /// The emulator's jobs are checked as `prepare` does, which like the GPU reads no offsets.
  template <class Public, class Job, class... Arguments>
  void operator()(Public call, Job make_job, const Arguments&... arguments) const {
    if (on.on == place::cpu || on.on == place::gpu) return call(where, arguments...);
    detail::staged::regression_job work = make_job(prepare(where), arguments...);
    if (on.on == place::emulated_teams && work.data.n == emulated_steps::team_cols) {
      work.most_team_lanes = emulated_steps::team_lanes;
    }
    emulated_steps steps(turns);
    run(steps, work);
  }
};

void fit_by_factors(const caller& call, const regression_rows& rows, regression_results results,
                    const regression_options& options) {
  const index_t count = results.coef.view.count;
  const index_t size = factor_size(results.coef.view.rows);
  placed<double> twice(call.where, std::vector<double>(count * size));
  placed<double> once(call.where, std::vector<double>(count * size));
  const auto first = batch(twice.span(), count, size);
  const batch_view<double> second{once.span().data(), count, size, 1, 1, count, 0};
  for (const auto& factors : {first, first, second}) {
    call(add_rows, detail::add_rows_job, rows, factors, options.intercept);
  }
  call(merge_factors, detail::merge_factors_job, second, first);
  results.fitted = results.resid = results.leverage = {};
  call(solve_factors, detail::solve_factors_job, second, results, options);
}

template <class T>
std::vector<fit> run_as(const caller& call, const fit_request& asked) {
  const laid_out<T> data(asked);
  const index_t count = data.count;
  const index_t n = data.p + (asked.options.intercept ? 1 : 0);
  const index_t tables = data.grouped ? 1 : count;
  const executor where = call.where;
  placed<T> x(where, data.x), y(where, data.y), weights(where, data.weights);
  placed<index_t> offsets(where, data.offsets), order(where, data.order);
  const auto input = [&](placed<T>& from, index_t cols) {
    auto all = batch(from.span(), tables, data.m, cols);
    if (asked.by_columns) all = {all.data, tables, data.m, cols, data.m, 1, tables * data.m};
    return asked.as == arranged::shared ? all.repeated(count) : all;
  };
  const batch_view<T> responses{y.span().data(),      tables,      data.m, 1,
                                data.m * data.y_step, data.y_step, 0};
  regression_rows rows{.x = input(x, data.p), .y = responses};
  if (data.weighted) rows.weights = input(weights, 1);
  if (data.grouped) rows.offsets = offsets.span();
  if (asked.as == arranged::shuffled) rows.order = order.span();

  // The results of a problem are the fields of one record, and those of a row of another.
  const index_t record = 4 * n + 4 + n * n;
  placed<T> by_problem(where, count * record), by_row(where, 3 * tables * data.m + 3);
  placed<index_t> nobs(where, count), df(where, count);
  placed<int> ranks(where, count);
  placed<status> statuses(where, count);
  const auto field = [&](index_t first, index_t height, index_t width = 1) {
    return batch_view<T>{by_problem.span().data() + first, count, height, width, record, 1, height};
  };
  const auto column = [&](index_t k) {
    return batch_view<T>{by_row.span().data() + k, tables, data.m, 1, 3 * data.m, 3, 0};
  };
  const regression_results results{field(4, n),         field(4 + n, n), field(4 + 2 * n, n),
                                   field(4 + 3 * n, n), field(0, 1),     field(1, 1),
                                   field(2, 1),         field(3, 1),     field(4 + 4 * n, n, n),
                                   column(0),           column(1),       column(2),
                                   nobs.span(),         df.span(),       ranks.span(),
                                   statuses.span()};
  if (asked.by_factors) {
    fit_by_factors(call, rows, results, asked.options);
  } else {
    call(regress, detail::regress_job, rows, results, asked.options, asked.errors);
  }

  const std::vector<T> records = by_problem.fetch();
  const std::vector<T> row_records = by_row.fetch();
  const auto [outcomes, found, used, free] =
      std::tuple(statuses.fetch(), ranks.fetch(), nobs.fetch(), df.fetch());
  std::vector<fit> fits;
  for (index_t g = 0; g < count; ++g) {
    const T* const mine = records.data() + g * record;
    const auto list = [&](index_t k, index_t size) {
      return std::vector<double>(mine + 4 + k * n, mine + 4 + k * n + size);
    };
    const auto of_rows = [&](index_t k) {
      std::vector<double> values;
      for (const index_t at : data.places[g]) values.push_back(row_records[3 * at + k]);
      return asked.by_factors ? std::vector<double>{} : values;
    };
    fits.push_back({outcomes[g], found[g], used[g], free[g], mine[0], mine[1], mine[2], mine[3],
                    list(0, n), list(1, n), list(2, n), list(3, n), list(4, n * n), of_rows(0),
                    of_rows(1), of_rows(2)});
  }
  EXPECT_TRUE(!data.grouped || row_records[3 * data.order[0]] == -7) << "a stray row was written";
  return fits;
}

void expect_close(const char* what, const std::vector<double>& got,
                  const std::vector<double>& expected, double tolerance, double scale = 0) {
  ASSERT_EQ(got.size(), expected.size()) << what;
  for (const double value : expected) scale = std::fmax(scale, std::abs(value));
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(got[i]) && std::isnan(expected[i])) continue;
    ASSERT_NEAR(got[i], expected[i], tolerance * scale) << what << " " << i;
  }
}

}  // namespace

void PrintTo(const fitter& f, std::ostream* out) {
  static constexpr std::array names{"cpu", "emulated_warps", "emulated_teams", "gpu"};
  *out << names.at(static_cast<std::size_t>(f.on)) << "_" << reference::short_name(f.type);
  if (!f.simd.empty()) *out << "_" << f.simd;
}

std::vector<fitter> all_fitters() {
  std::vector<fitter> all;
  for (const place on : {place::cpu, place::emulated_warps, place::emulated_teams, place::gpu}) {
    for (const scalar_type type : {scalar_type::f32, scalar_type::f64}) all.push_back({on, type});
  }
  for (const std::string_view simd : {"none", "baseline", "avx2"}) {
    for (const scalar_type type : {scalar_type::f32, scalar_type::f64}) {
      all.push_back({place::cpu, type, simd});
    }
  }
  return all;
}

std::vector<fit> regression::run(const fit_request& asked) const {
  const caller call{on, asked.turns};
  return on.type == scalar_type::f32 ? run_as<float>(call, asked) : run_as<double>(call, asked);
}

table regression::make(index_t m, index_t p, double holes, bool weighted) {
  std::normal_distribution<float> normal;
  std::bernoulli_distribution hole(holes);
  const auto or_hole = [&](float value) { return hole(bits) ? NAN : value; };
  table made{std::vector<std::vector<double>>(p), {}};
  for (index_t i = 0; i < m; ++i) {
    float y = 1 + normal(bits);
    for (index_t j = 0; j < p; ++j) {
      const float x = normal(bits) + 0.5F;
      y += x * static_cast<float>(j % 3 - 1) / 2;
      made.x[j].push_back(or_hole(x));
    }
    made.y.push_back(or_hole(y));
    if (weighted) made.weights.push_back(hole(bits) ? 0 : or_hole(std::exp(normal(bits) / 2)));
  }
  return made;
}

void regression::expect_same(const fit& got, const fit& expected, double units) const {
  ASSERT_EQ(got.outcome, expected.outcome);
  EXPECT_EQ(std::tuple(got.rank, got.nobs, got.df_resid),
            std::tuple(expected.rank, expected.nobs, expected.df_resid));
  const double tolerance = units * eps;
  expect_close("r2", {got.r2, got.adj_r2}, {expected.r2, expected.adj_r2}, tolerance, 1);
  expect_close("f", {got.f}, {expected.f}, tolerance, 1);
  expect_close("rss", {got.rss}, {expected.rss}, tolerance);
  expect_close("coef", got.coef, expected.coef, tolerance);
  expect_close("std_error", got.std_error, expected.std_error, tolerance);
  expect_close("t", got.t, expected.t, tolerance);
  expect_close("cov", got.cov, expected.cov, tolerance);
  for (std::size_t j = 0; j < got.p.size(); ++j) {
    const double p = reference::student_two_sided(got.t[j], static_cast<double>(got.df_resid));
    expect_close("p", {got.p[j]}, {p}, tolerance, 1);
  }
  if (got.fitted.empty()) return;
  expect_close("fitted", got.fitted, expected.fitted, tolerance);
  expect_close("resid", got.resid, expected.resid, tolerance, 1);
  expect_close("leverage", got.leverage, expected.leverage, tolerance);
}

void regression::expect_textbook(const fit_request& asked) const {
  const std::vector<fit> got = run(asked);
  for (std::size_t g = 0; g < got.size(); ++g) {
    table data = asked.tables[g];
    SCOPED_TRACE("problem " + std::to_string(g) + " of " + std::to_string(data.rows()) + " rows");
    if (asked.as == arranged::shared) data = {asked.tables[0].x, data.y, asked.tables[0].weights};
    const auto triple = [&](std::vector<double>& column) {
      const std::vector<double> once = column;
      for (int more = 0; more < 2 && asked.by_factors; ++more)
        column.insert(column.end(), once.begin(), once.end());
    };
    std::ranges::for_each(data.x, triple);
    triple(data.y);
    triple(data.weights);
    expect_same(got[g], reference::textbook_fit(data, asked.options, asked.errors));
  }
}

bool identical(const fit& a, const fit& b) {
  const auto flat = [](const fit& f) {
    std::vector<double> all{f.r2, f.adj_r2, f.f, f.rss};
    for (const auto& list : {f.coef, f.std_error, f.t, f.p, f.cov, f.fitted, f.resid, f.leverage}) {
      all.insert(all.end(), list.begin(), list.end());
    }
    return all;
  };
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return a.outcome == b.outcome && a.rank == b.rank && a.nobs == b.nobs &&
         std::ranges::equal(flat(a), flat(b), same);
}

}  // namespace shoal::testing
