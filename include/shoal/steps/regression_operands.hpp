// What the steps of a regression read and write.
#pragma once

#include "shoal/ops/regression_model.hpp"
#include "shoal/ops/saved_factor.hpp"
#include "shoal/ops/shared_design.hpp"
#include "shoal/steps/partition.hpp"

namespace shoal::detail {

/// One problem's column of an operand that may be absent.
template <class T>
SHOAL_FN strided<T> column_of(const operand& o, index_t problem) {
  T* const data = static_cast<T*>(o.data);
  return {data == nullptr ? data : data + problem * o.batch_stride, o.row_stride};
}

/// Groups are parts of one table, whose operands have no batch stride.
struct regression_data {
  operand x, y, weights;
  partition rows;
  index_t n;  ///< The coefficients.
  regression_options options;
  /// The recordings of a shared design's segments, or null.
  unsigned char* recordings;
  index_t recording_bytes;

  template <class T>
  SHOAL_FN table_rows<T> table(index_t problem, index_t first) const {
    return {{},
            column_of<const T>(x, problem).data,
            x.row_stride,
            x.col_stride,
            column_of<const T>(y, problem),
            column_of<const T>(weights, problem),
            options.intercept,
            first,
            rows.order};
  }

  template <class Factor>
  SHOAL_FN design_recording<Factor> recording(const Factor& factor, index_t segment) const {
    return {recordings + segment * recording_bytes, factor.n()};
  }

  /// Takes some rows of one segment into an empty factor: by the shared design's recording, if
  /// there is one and it covers the response, and else by factoring them.
  template <class T, class Mesh, class Factor, class Space>
  SHOAL_FN void gather(const Mesh& mesh, Factor& factor, segment_name s, row_range range,
                       Space space) const {
    const word_rows<T> source{table<T>(s.problem, range.first)};
    const bool replayed =
        recordings != nullptr &&
        recording(factor, s.number).replay(mesh, factor, range.count, source, space);
    factor.add(mesh, replayed ? 0 : range.count, source, space);
    factor.depth = depth_of(range);
  }

  /// Every kernel counts the same blocks, so that the rank tolerance is the same in all.
  static SHOAL_FN index_t depth_of(row_range range) {
    return ceil_div(range.count, regression_block_rows(1, unbounded, sizeof(double)));
  }
};

/// Results that were not asked for are null.
struct regression_outputs {
  operand terms[4] = {};  ///< By `term`.
  operand cov = {};
  operand r2 = {}, adj_r2 = {}, f = {}, rss = {};
  index_t *nobs = nullptr, *df_resid = nullptr;
  int* ranks = nullptr;
  status* statuses = nullptr;
  double* per_y_unit = nullptr;  ///< Working memory for robust errors: one for each problem.
  double* inverses =
      nullptr;  ///< And for leverages: r^-1 of each problem from `first` on, row by row.
  index_t first = 0, last = 0;  ///< The problems of this launch.
  bool read_back = false;       ///< Whether a later step makes residuals from the coefficients.

  template <class T>
  struct of_problem {
    using value_type = T;
    const regression_outputs& all;
    index_t problem;

    SHOAL_FN bool wants(term which) const { return all.terms[int(which)].data != nullptr; }
    template <class R>
    SHOAL_FN void put(term which, int i, R value) const {
      column_of<T>(all.terms[int(which)], problem)[i] = T(value);
    }
    SHOAL_FN bool is_read_back() const { return all.read_back; }
    SHOAL_FN bool wants_cov() const { return all.cov.data != nullptr; }
    template <class R>
    SHOAL_FN void put_cov(int i, int j, R value) const {
      (&column_of<T>(all.cov, problem)[i])[j * all.cov.col_stride] = T(value);
    }
  };

  /// The rows of the sandwich's middle, by the coefficients that an earlier launch left.
  template <class T>
  SHOAL_FN residual_rows<T> residuals(const table_rows<T>& rows, index_t problem) const {
    return {rows, column_of<const T>(terms[int(term::coef)], problem), per_y_unit[problem]};
  }

  /// Fits one problem and writes its results. `robustify(model, space)` may change its errors.
  template <class T, class Work, class Mesh, class N, class Space, class Robustify>
  SHOAL_FN void fit(const Mesh& mesh, const regression_factor<Work, Mesh, N>& factor,
                    const regression_data& data, index_t problem, Space space,
                    Robustify robustify) const {
    regression_model<Work, Mesh, N> model(mesh, factor, data.options, Work(limits<T>::epsilon),
                                          space);
    if (inverses != nullptr) {
      model.report_inverse(mesh, [&](int i, int j, double entry) {
        inverses[((problem - first) * data.n + i) * data.n + j] = entry;
      });
    }
    robustify(model, space);
    const regression_summary summary = model.report(mesh, of_problem<T>{*this, problem}, space);
    if (mesh.p != 0 || !mesh.stores()) return;
    const auto put = [&](const operand& to, double value) {
      if (to.data != nullptr) column_of<T>(to, problem)[0] = T(value);
    };
    put(r2, summary.r2);
    put(adj_r2, summary.adj_r2);
    put(f, summary.f);
    put(rss, summary.rss);
    if (nobs != nullptr) nobs[problem] = summary.nobs;
    if (df_resid != nullptr) df_resid[problem] = summary.df_resid;
    if (ranks != nullptr) ranks[problem] = summary.rank;
    if (per_y_unit != nullptr) per_y_unit[problem] = power_of_two<double>(-model.y_exponent());
    statuses[problem] = data.rows.is_malformed() ? status::invalid_argument : summary.status;
  }
};

}  // namespace shoal::detail
