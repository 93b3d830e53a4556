// A regression that takes its rows as they come, inside a kernel or in a host thread.
//
// It keeps only their R factor, in double precision, dealt over the group. All lanes make each call
// together. A row with a NaN or a zero weight is left out; any other with an Inf or a negative
// weight makes the fit `not_finite`. Wrong sizes or workspace make it `invalid_argument`.
#pragma once

#include "shoal/ops/regression_model.hpp"
#include "shoal/ops/saved_factor.hpp"

namespace shoal {

/// A row that a kernel generates. x does not include the intercept's 1.
template <int Regressors>
struct observation {
  double x[Regressors];
  double y;
  double weight = 1;
};

/// Where a fit's results go: n values each, n x n for `cov`. All but `coef` may be null. T should
/// be the precision of the data, because it sets the tolerance for dependent columns.
template <class T>
struct regression_terms {
  T* coef = nullptr;
  T* std_error = nullptr;
  T* t = nullptr;
  T* p = nullptr;
  T* cov = nullptr;
};

namespace detail {

template <class Generate, class Observation>
struct generated_rows;

template <class Generate, int Regressors>
struct generated_rows<Generate, observation<Regressors>> : weighted_rows {
  static constexpr int regressors = Regressors;
  Generate& generate;
  bool intercept;

  template <class Row>
  SHOAL_FN double read(index_t i, bool inside, const Row& row) const {
    const auto made = inside ? generate(i) : observation<Regressors>{{}, 0, 0};
    const auto x = [&](int j) { return j >= 0 && j < Regressors ? made.x[j] : 0.0; };
    row.each_x([&](int j, double& to) { to = !intercept ? x(j) : j == 0 ? 1.0 : x(j - 1); });
    row.y() = made.y;
    return made.weight;
  }
};

template <class T>
struct packed_terms {
  using value_type = T;
  regression_terms<T> to;
  index_t n;

  SHOAL_FN T* list(term which) const {
    if (which == term::coef) return to.coef;
    return which == term::std_error ? to.std_error : which == term::t ? to.t : to.p;
  }
  SHOAL_FN bool wants(term which) const { return list(which) != nullptr; }
  SHOAL_FN void put(term which, int i, double value) const { list(which)[i] = T(value); }
  SHOAL_FN bool is_read_back() const { return false; }
  SHOAL_FN bool wants_cov() const { return to.cov != nullptr; }
  SHOAL_FN void put_cov(int i, int j, double value) const { to.cov[i * n + j] = T(value); }
};

}  // namespace detail

/// Enough for a `running_regression` of that many coefficients. It is in use as long as that lives.
template <class Group>
SHOAL_FN constexpr index_t running_regression_workspace(index_t coefficients) {
  using namespace detail;
  const footprint f{Group::size, Group::size, sizeof(double)};
  return regression_factor_bytes(f, coefficients) + regression_model_bytes(f, coefficients) +
         regression_scratch_bytes(f, coefficients);
}

template <detail::group Group, class N, class Space = in_registers>
class running_regression {
  static_assert(Group::size == detail::floor_pow2(Group::size),
                "shoal: a regression takes a block whose size is a power of two");
  using mesh_type = detail::mesh<Group, Group::size>;
  using size_type = detail::stored_t<Space, detail::extent_t<N>>;
  using factor_type = detail::regression_factor<double, mesh_type, size_type>;

 public:
  /// `coefficients` counts the intercept, if the options ask for one.
  SHOAL_FN running_regression(const Group& g, N coefficients, regression_options options = {},
                              Space space = {})
      : mesh_(g),
        options_(options),
        space_(space),
        usable_(detail::is_valid(coefficients) &&
                index_t(coefficients) >= (options.intercept ? 1 : 0) && options.ridge >= 0 &&
                detail::holds(space, running_regression_workspace<Group>(coefficients))),
        factor_(mesh_, detail::make_extent<size_type>(usable_ ? index_t(coefficients) : 0), space_,
                usable_ ? 1 : 0) {}

  /// Adds the rows of views: x without the intercept's column, y, and perhaps weights.
  template <class X, class Y, class W = discard>
  requires requires(X x) { x.row_stride(); }
  SHOAL_FN void add(X x, Y y, [[maybe_unused]] W weights = {}) {
    using namespace detail;
    using T = typename X::value_type;
    require_one_type<X, Y>();
    static_assert(!is_complex<T>, "shoal: a regression is real");
    const bool fits = accept(x.cols(), has_shape(y, x.rows(), fixed<1>{}) &&
                                           is_optional_real_list<T>(weights, x.rows()));
    table_rows<T> rows{
        {}, x.data(),          x.row_stride(), x.col_stride(), {y.data(), y.row_stride()},
        {}, options_.intercept};
    if constexpr (!same<W, discard>) rows.weights = {weights.data(), weights.row_stride()};
    mesh_.group.sync();
    if (usable_) factor_.add(mesh_, fits ? index_t(x.rows()) : 0, rows, space_);
  }

  /// Adds the `observation`s that `generate(i)` returns for i in [0, count). One lane makes each,
  /// so `generate` must not call the group's collectives.
  template <class Generate>
  SHOAL_FN void add(index_t count, Generate generate) {
    using rows = detail::generated_rows<Generate, decltype(generate(count))>;
    const bool fits = accept(rows::regressors, count >= 0);
    if (usable_)
      factor_.add(mesh_, fits ? count : 0, rows{{}, generate, options_.intercept}, space_);
  }

  /// Adds the rows of a factor that `save` or the batched `add_rows` wrote.
  SHOAL_FN void merge(const double* saved) {
    mesh_.group.sync();
    const auto find = [=](int /*number*/) { return detail::strided<const double>{saved}; };
    if (usable_) detail::merge_saved(mesh_, factor_, 1, find, space_);
  }

  /// Writes `factor_size(coefficients)` doubles. After wrong arguments the first is NaN, which
  /// fails whatever it is merged into.
  SHOAL_FN void save(double* to) const {
    mesh_.group.sync();
    if (usable_) detail::save(mesh_, factor_, {to});
    if (!valid() && mesh_.p == 0 && mesh_.stores()) to[0] = detail::not_a_number<double>();
    mesh_.group.sync();
  }

  /// Fits the rows so far; more may follow. Every lane gets the summary.
  template <class T>
  SHOAL_FN regression_summary solve(regression_terms<T> terms) const {
    using namespace detail;
    const double nan = not_a_number<double>();
    const regression_summary refusal{status::invalid_argument, 0, 0, 0, nan, nan, nan, nan};
    if (!usable_) return refusal;
    const bool wanted = valid() && (terms.coef != nullptr || factor_.n() == 0);
    const mesh_type mesh(mesh_.group.storing(mesh_.group.stores() && wanted));
    Space rest = space_;
    regression_model<double, mesh_type, size_type> model(mesh, factor_, options_,
                                                         limits<T>::epsilon, rest);
    const regression_summary summary =
        model.report(mesh, packed_terms<T>{terms, factor_.n()}, rest);
    mesh.group.sync();
    return wanted ? summary : refusal;
  }

 private:
  SHOAL_FN bool valid() const { return usable_ && !refused_; }
  SHOAL_FN bool accept(index_t regressors, bool agrees) {
    const bool fits = agrees && regressors + (options_.intercept ? 1 : 0) == factor_.n();
    refused_ = refused_ || !fits;
    return fits;
  }

  mesh_type mesh_;
  regression_options options_;
  Space space_;  ///< What the factor leaves.
  bool usable_;
  bool refused_ = false;
  factor_type factor_;
};

}  // namespace shoal
