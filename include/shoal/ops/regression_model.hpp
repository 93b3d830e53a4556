// From the factor of a regression to its coefficients and statistics.
//
// With the rows' factor (r | c; 0 | e), the coefficients are r^-1 c and their covariance is
// s^2 r^-1 r^-T. The squares of c, past the intercept's, sum to what the slopes explain.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/ops/column_selection.hpp"
#include "shoal/ops/regression_factor.hpp"
#include "shoal/ops/student.hpp"

namespace shoal {

/// Asks for as many rows as there are coefficients.
inline constexpr index_t default_min_nobs = -1;

struct regression_options {
  bool intercept = true;  ///< Adds a column of ones in front of x.
  double ridge = 0;       ///< Times the sum of the squared slopes, added to what is minimised.
  index_t min_nobs = default_min_nobs;  ///< Fewer rows are `too_few_rows`.
};

/// What a regression has once, beside what it has for each coefficient.
struct [[nodiscard]] regression_summary {
  shoal::status status;
  int rank;
  index_t nobs, df_resid;
  double r2, adj_r2, f, rss;
};

namespace detail {

enum class term { coef, std_error, t, p };

/// For each k in turn, puts column k of a b^T in `sums` and calls `use(k)`.
template <class Mesh, class Tile, class Column, class Use>
SHOAL_FN void times_transpose(const Mesh& mesh, const Tile& a, const Tile& b, Column& sums,
                              Use use) {
  using T = typename Tile::value_type;
  for_each_pivot<direction::forward>(mesh, b.rows(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
    SHOAL_UNROLL
    for (int s = 0; s < a.row_slots(); ++s) sums[s] = T(0);
    for_each_col_slot(a, [&](int c) {
      const T entry = mesh.from_row(b(k.row_slot, c), k.p);
      SHOAL_UNROLL
      for (int s = 0; s < a.row_slots(); ++s) sums[s] = fused(a(s, c), entry, sums[s]);
    });
    use(k);
  });
}

/// A fitted regression, in the units of its factor.
template <class T, class Mesh, class N>
class regression_model {
  using factor_type = regression_factor<T, Mesh, N>;
  using square = tile<T, Mesh, N, N>;

 public:
  /// `epsilon` is that of the data, which may be coarser than T.
  template <class Space>
  SHOAL_FN regression_model(const Mesh& mesh, const factor_type& data,
                            const regression_options& options, T epsilon, Space& space)
      : fit_(mesh, data.n(), space),
        root_(mesh, data.n(), data.n(), space),
        exponents_(make_column<int>(mesh, data.n(), space)),
        kept_(make_column<int>(mesh, data.n(), space)),
        nobs_(mesh.column_sum(data.observations)),
        intercepts_(options.intercept ? 1 : 0),
        penalised_(options.ridge > 0) {
    const index_t n = data.n();
    fit_.assign(mesh, data);
    if (penalised_) penalise(mesh, T(sqrt(options.ridge)), space);
    if (nobs_ < (options.min_nobs < 0 ? n : options.min_nobs)) status_ = status::too_few_rows;
    if (fit_.failed(mesh)) status_ = status::not_finite;

    // Trees of merges keep the depth small. Rows that came in a long sequence have more rounding.
    const T roundings = 2 * sqrt(T(lesser<index_t>(nobs_, 1024)));
    const T noise = larger(roundings, T(data.depth) / 2) * limits<T>::epsilon;
    const T tolerance = larger(roundings * epsilon, noise);
    rank_ = select_columns(mesh, fit_.scaled, root_, tolerance, penalised_ ? n : nobs_,
                           status_ == status::ok, space);
    const T unexplained = mesh.column_sum(data.scaled.rss[0]);
    total_ = unexplained + squares_from(mesh, data, intercepts_);
    y_varies_ = total_ > noise * noise * (unexplained + squares_from(mesh, data, 0));
    explained_ = squares_from(mesh, fit_, intercepts_);
    rss_ = mesh.column_sum(fit_.scaled.rss[0]);
    find_coefficients(mesh, space);
    if (penalised_) rss_ = unexplained + misfit(mesh, data, space);
    variance_ = has_inference() ? rss_ / T(nobs_ - rank_) : not_a_number<T>();
  }

  /// The unit of the weighted y is 2 to this power.
  SHOAL_FN int y_exponent() const { return fit_.y_exponent; }

  /// Calls `put(i, j, entry)` with r^-1 in the data's units. It must come before `use_sandwich`.
  template <class Put>
  SHOAL_FN void report_inverse(const Mesh& mesh, Put put) const {
    for_each_slot(root_, [&](int s, int c) {
      if (mesh.stores() && mesh.row(s) < fit_.n() && c < fit_.n()) {
        put(mesh.row(s), c, double(root_(s, c)) * power_of_two<double>(-exponents_[s]));
      }
    });
  }

  /// Changes to HC1 errors. `middle` is the factor b of the `residual_rows`, and is overwritten.
  /// The covariance is then m / df times the square of r^-1 (b r^-1)^T.
  template <class Space>
  SHOAL_FN void use_sandwich(const Mesh& mesh, factor_type& middle, Space space) {
    if (middle.failed(mesh) && has_inference() && status_ == status::ok)
      status_ = status::not_finite;
    square& b = middle.scaled.r;
    square& product = fit_.scaled.r;
    set_zero(product);
    for_each_pivot<direction::forward>(mesh, fit_.n(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const int j = k.col_slot;
      const T unit = times_pow2(T(1), middle.exponents[j] - fit_.exponents[j]);
      for_each_col_slot(root_, [&](int c) {
        const T entry = mesh.from_row(root_(k.row_slot, c), k.p) * unit;
        SHOAL_UNROLL
        for (int s = 0; s <= k.row_slot; ++s) product(s, c) = fused(b(s, j), entry, product(s, c));
      });
    });
    auto sums = make_column<T>(mesh, fit_.n(), space);
    times_transpose(mesh, root_, product, sums, [&](const pivot& k) {
      SHOAL_UNROLL
      for (int s = 0; s < b.row_slots(); ++s) b(s, k.col_slot) = sums[s];
    });
    copy(mesh, b, root_);
    if (has_inference()) variance_ = T(nobs_) / T(nobs_ - rank_);
  }

  /// Passes the results to `out`, which has a `value_type`, `wants(term)`, `put(term, i, value)`,
  /// `wants_cov()`, `put_cov(i, j, value)`, and `is_read_back()`: whether residuals will be
  /// computed from the coefficients, which then must not underflow.
  template <class Out, class Space>
  SHOAL_FN regression_summary report(const Mesh& mesh, const Out& out, Space space) {
    using Held = typename Out::value_type;
    bool lost = false;
    for_each_slot(fit_.scaled.c, [&](int s, int c) {
      const T coefficient = fit_.scaled.c(s, c);
      const int least_unit = fit_.y_exponent - exponents_[s] - factor_type::headroom;
      const bool underflows = coefficient != 0 && least_unit < -limits<Held>::max_exponent;
      lost =
          lost || !is_finite(Held(in_units(s, coefficient))) || (underflows && out.is_read_back());
    });
    if (mesh.group.any(lost) && status_ == status::ok) status_ = status::not_finite;
    report_terms(mesh, out);
    if (out.wants_cov()) report_covariance(mesh, out, space);
    return summary();
  }

 private:
  SHOAL_FN bool has_inference() const { return !penalised_ && nobs_ > rank_; }
  SHOAL_FN bool reports(int slot) const { return status_ == status::ok && kept_[slot] != 0; }
  SHOAL_FN T in_units(int slot, T value) const {
    return times_pow2(value, fit_.y_exponent - exponents_[slot]);
  }

  static SHOAL_FN T squares_from(const Mesh& mesh, const factor_type& factor, int first) {
    T sum(0);
    for_each_slot(factor.scaled.c, [&](int s, int c) {
      sum = add_square(select(mesh.row(s) >= first, factor.scaled.c(s, c), T(0)), sum);
    });
    return mesh.column_sum(sum);
  }

  /// Adds the rows `root` e_j for the slopes. The data go into those, and not the other way round,
  /// because a reflection loses a light pivot row to heavy rows below it.
  template <class Space>
  SHOAL_FN void penalise(const Mesh& mesh, T root, Space space) {
    auto sides = make_tile<T>(mesh, fit_.n(), fit_.scaled.c.cols(), space);
    copy(mesh, fit_.scaled.c, sides);
    set_zero(fit_.scaled.c);
    for_each_col_slot(root_, [&](int c) {
      const T penalty = c >= intercepts_ && c < fit_.n() ? root : T(0);
      const int before = fit_.exponents[c];
      fit_.exponents[c] = greater(before, bounded_exponent(penalty));
      SHOAL_UNROLL
      for (int s = 0; s < root_.row_slots(); ++s) {
        root_(s, c) = fit_.scaled.r(s, c) * power_of_two<T>(before - fit_.exponents[c]);
        fit_.scaled.r(s, c) =
            select(mesh.row(s) == c, penalty * power_of_two<T>(-fit_.exponents[c]), T(0));
      }
    });
    fit_.scaled.absorb(mesh, root_, sides, space);
  }

  /// Leaves them in place of c, with 0 for a dependent column.
  template <class Space>
  SHOAL_FN void find_coefficients(const Mesh& mesh, Space space) {
    SHOAL_UNROLL
    for (int s = 0; s < root_.row_slots(); ++s) {
      kept_[s] = is_filled(root_, s) ? 1 : 0;
      exponents_[s] = 0;
    }
    for_each_col_slot(root_, [&](int c) {
      const int s = c / Mesh::height;
      exponents_[s] += select(mesh.row(s) == c, fit_.exponents[c], 0);
      fit_.scaled.r(s, c) = select(mesh.row(s) == c && kept_[s] == 0, T(1), fit_.scaled.r(s, c));
    });
    substitute<part::upper, plain_diagonal>(mesh, fit_.scaled.r, fit_.scaled.c, space);
  }

  /// |c - r coefficients|^2 for the factor without the penalty.
  template <class Space>
  SHOAL_FN T misfit(const Mesh& mesh, const factor_type& data, Space space) const {
    auto gap = make_tile<T>(mesh, data.n(), data.scaled.c.cols(), space);
    copy(mesh, data.scaled.c, gap);
    for_each_pivot<direction::forward>(mesh, data.n(), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const int j = k.col_slot;
      const T coefficient = mesh.from_row(fit_.scaled.c(k.row_slot, 0), k.p) *
                            power_of_two<T>(data.exponents[j] - fit_.exponents[j]);
      SHOAL_UNROLL
      for (int s = 0; s <= k.row_slot; ++s) {
        gap(s, 0) = fused(-coefficient, data.scaled.r(s, j), gap(s, 0));
      }
    });
    return sum_of_squares(mesh, gap);
  }

  template <class Out>
  SHOAL_FN void report_terms(const Mesh& mesh, const Out& out) const {
    const student<T> distribution(T(greater<index_t>(nobs_ - rank_, 1)));
    const T deviation = sqrt(variance_);
    for_each_slot(fit_.scaled.c, [&](int s, int /*side*/) {
      const int i = mesh.row(s);
      if (i >= fit_.n() || !mesh.stores()) return;
      T squares(0);
      for_each_col_slot(root_, [&](int c) { squares = add_square(root_(s, c), squares); });
      const T coefficient = reports(s) ? fit_.scaled.c(s, 0) : not_a_number<T>();
      const T error = reports(s) ? deviation * sqrt(squares) : not_a_number<T>();
      const T t = coefficient / error;
      out.put(term::coef, i, in_units(s, coefficient));
      if (out.wants(term::std_error)) out.put(term::std_error, i, in_units(s, error));
      if (out.wants(term::t)) out.put(term::t, i, t);
      if (out.wants(term::p)) out.put(term::p, i, distribution.two_sided(t));
    });
  }

  template <class Out, class Space>
  SHOAL_FN void report_covariance(const Mesh& mesh, const Out& out, Space space) const {
    auto sums = make_column<T>(mesh, fit_.n(), space);
    times_transpose(mesh, root_, root_, sums, [&](const pivot& k) SHOAL_INLINE_LAMBDA {
      const bool other_kept = mesh.from_row(kept_[k.row_slot], k.p) != 0;
      const int exponent = 2 * fit_.y_exponent - fit_.exponents[k.col_slot];
      SHOAL_UNROLL
      for (int s = 0; s < root_.row_slots(); ++s) {
        const T entry = reports(s) && other_kept ? sums[s] * variance_ : not_a_number<T>();
        if (mesh.row(s) < fit_.n() && mesh.stores()) {
          out.put_cov(mesh.row(s), k.col_slot, times_pow2(entry, exponent - exponents_[s]));
        }
      }
    });
  }

  SHOAL_FN regression_summary summary() const {
    const T nan = not_a_number<T>();
    if (status_ != status::ok) return {status_, 0, nobs_, 0, nan, nan, nan, nan};
    const index_t df = greater<index_t>(nobs_ - rank_, 0);
    const int slopes = rank_ - intercepts_;
    const T left = y_varies_ ? rss_ / total_ : nan;
    const T r2 = penalised_ || !y_varies_ ? 1 - left : explained_ / (explained_ + rss_);
    const bool tested = has_inference() && y_varies_;
    return {status_,
            rank_,
            nobs_,
            df,
            r2,
            tested ? 1 - left * T(nobs_ - intercepts_) / T(df) : nan,
            tested && slopes > 0 ? explained_ * T(df) / (rss_ * T(slopes)) : nan,
            times_pow2(rss_, 2 * fit_.y_exponent)};
  }

  factor_type fit_;
  square root_;  ///< The covariance is `variance_` times this times its transpose.
  column<int, Mesh, N> exponents_, kept_;  ///< For this lane's coefficients.
  index_t nobs_;
  int intercepts_;
  bool penalised_;
  bool y_varies_ = false;
  status status_ = status::ok;
  int rank_ = 0;
  T total_{}, explained_{}, rss_{}, variance_{};
};

/// What a model keeps. Beyond that it needs no more than `regression_scratch_bytes`.
SHOAL_FN constexpr index_t regression_model_bytes(footprint f, index_t n) {
  return regression_factor_bytes(f, n) + f.tile(n, n) + 2 * f.column(n);
}

SHOAL_FN constexpr index_t regression_scratch_bytes(footprint f, index_t n) {
  return greater(regression_block_bytes(f, n), select_columns_bytes(f, n));
}

}  // namespace detail
}  // namespace shoal
