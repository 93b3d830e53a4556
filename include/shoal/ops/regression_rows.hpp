// Sources of observations for a regression factor, and the rule for leaving rows out.
#pragma once

#include "shoal/ops/regression_factor.hpp"

namespace shoal::detail {

/// Leaves out a row with a NaN or a zero weight, and multiplies any other by the root of its
/// weight. That of a negative weight is NaN, which fails the problem.
struct weighted_rows {
  /// `weighs` is false where every weight is 0 or 1.
  template <class Row, class T, class I = ordinal_t<T>>
  static SHOAL_FN I settle(const Row& row, T& weight, bool weighs = true) {
    mask_t<T> kept = weight != T(0) && weight == weight && row.y() == row.y();
    row.each_x([&](int /*j*/, T x) { kept &= x == x; });
    if (!on_device && all_of(kept && weight == T(1))) return I(1);
    const auto each_entry = [&](auto visit) {
      row.each_x(visit);
      visit(0, row.y());
    };
    if (weighs) {
      weight = sqrt(select(kept, weight, T(1)));
      each_entry([&](int /*j*/, T& entry) { entry *= weight; });
    }
    each_entry([&](int /*j*/, T& entry) { entry = select(kept, entry, T(0)); });
    weight = select(kept, weight, T(0));
    return select(kept, I(1), I(0));
  }
};

/// Numbers at a stride. An optional one is absent when its data are null.
template <class T>
struct strided {
  T* data = nullptr;
  index_t step = 1;

  SHOAL_FN T& operator[](index_t i) const { return data[i * step]; }
};

/// Observations in memory. Row i of the source is row `first + i` of the table, or of its `order`.
template <class Held>
struct table_rows : weighted_rows {
  const Held* x;
  index_t row_stride, col_stride;
  strided<const Held> y, weights;
  bool intercept;
  index_t first = 0;
  const index_t* order = nullptr;

  SHOAL_FN index_t place(index_t i) const {
    return order != nullptr ? order[first + i] : first + i;
  }
  SHOAL_FN Held weight(index_t at) const { return weights.data != nullptr ? weights[at] : Held(1); }
  /// Entry j of the design, whose first column may be the intercept's.
  SHOAL_FN Held entry(index_t at, int j) const {
    if (j == 0 && intercept) return Held(1);
    return x[at * row_stride + (intercept ? j - 1 : j) * col_stride];
  }

  template <class Row, class T = typename Row::value_type>
  SHOAL_FN T read(index_t i, bool inside, const Row& row) const {
    const index_t at = inside || order == nullptr ? place(i) : 0;
    row.each_x([&](int j, T& to) { to = inside && j < row.cols() ? T(entry(at, j)) : T(0); });
    row.y() = inside ? T(y[at]) : T(0);
    return inside ? T(weight(at)) : T(0);
  }
  template <class Row, class T>
  SHOAL_FN int settle(const Row& row, T& weight) const {
    return weighted_rows::settle(row, weight, weights.data != nullptr);
  }
};

/// A table that can show the compiler where its rows start on a wide word, so that it joins loads.
template <class Held>
struct word_rows : table_rows<Held> {
  static constexpr index_t word_bytes = 16;
  static constexpr index_t word_entries = word_bytes / sizeof(Held);

  /// Whether row i does so in y and in x, or in each column of an x that lies by columns.
  SHOAL_FN bool starts_word(index_t i) const {
    const table_rows<Held> t = moved_to(i);
    const index_t addresses = reinterpret_cast<index_t>(t.x) | reinterpret_cast<index_t>(t.y.data);
    return t.order == nullptr && addresses % word_bytes == 0 &&
           (t.row_stride != 1 || t.col_stride % word_entries == 0);
  }

  /// The rows from such a one on. The masks clear only bits that are zero.
  SHOAL_FN table_rows<Held> from_word(index_t i) const {
    const auto masked = [](const Held* data) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<const Held*>(reinterpret_cast<index_t>(data) & -word_bytes);
    };
    table_rows<Held> t = moved_to(i);
    t.x = masked(t.x);
    t.y.data = masked(t.y.data);
    if (t.row_stride == 1) t.col_stride &= -word_entries;
    return t;
  }

 private:
  SHOAL_FN table_rows<Held> moved_to(index_t i) const {
    table_rows<Held> t = *this;
    const index_t at = t.first + i;
    t.first = 0;
    t.x += at * t.row_stride;
    t.y.data += at * t.y.step;
    if (t.weights.data != nullptr) t.weights.data += at * t.weights.step;
    return t;
  }
};

/// A coefficient as it enters a prediction: that of a dependent column, NaN, as 0.
template <class T>
SHOAL_FN T in_prediction(T coefficient) {
  return coefficient == coefficient ? coefficient : T(0);
}

/// Each weighted row times its weighted residual, in units of y. The factor of these is a root of
/// the middle matrix of the sandwich estimator.
template <class Held>
struct residual_rows : table_rows<Held> {
  strided<const Held> coefficients;
  double per_unit;

  template <class Row, class T>
  SHOAL_FN int settle(const Row& row, T& weight) const {
    const int counted = table_rows<Held>::settle(row, weight);
    T residual = row.y();
    row.each_x([&](int j, T x) {
      if (j < row.cols()) residual = fused(-x, T(in_prediction(coefficients[j])), residual);
    });
    row.each_x([&](int /*j*/, T& x) { x *= residual * T(per_unit); });
    row.y() = T(0);
    return counted;
  }
};

}  // namespace shoal::detail
