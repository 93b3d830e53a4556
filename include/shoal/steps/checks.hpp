// Steps that look at a wave's working copies, and report on them. As in staging.hpp, T is only
// `double` or `complex<double>`.
#pragma once

#include "shoal/steps/staging.hpp"

namespace shoal::detail {

/// Sums |x|^2, or |x|, down each column of one part of a matrix, to a row of doubles.
struct sum_columns {
  static constexpr const char* name = "sum_columns";
  static constexpr int lanes = step_block;
  matrices from, sums = {};
  part kept = part::all;
  bool squares = true;
  bool hermitian = false;  ///< The lower triangle stands for the upper too.
  bool adds = false;       ///< To what `sums` has.

  SHOAL_FN index_t parts() const { return from.cols; }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const index_t j = t.part;
    const index_t last = kept == part::upper ? lesser(j + 1, from.rows) : from.rows;
    // Short runs keep rounding errors from building up down a long column.
    constexpr index_t run_length = index_t{1024} * Group::size;
    double sum = 0;
    for (index_t first = kept == part::lower ? j : 0; first < last; first += run_length) {
      double run_sum = 0;
      share_out(g, first, lesser(first + run_length, last), [&](index_t i) {
        const bool mirror = hermitian && i < j;
        const T x = read_widened<T>(from, t.problem, mirror ? j : i, mirror ? i : j);
        run_sum = squares ? add_square(x, run_sum) : run_sum + modulus(x);
      });
      sum += run_sum;
    }
    sum = g.sum(sum);
    double& total = sums.of<double>(t.problem)(0, j);
    if (g.rank() == 0) total = adds ? total + sum : sum;
  }
};

/// Notes a diagonal entry that is zero or, if it must be `positive`, not so; and one that
/// overflowed.
struct check_diagonal {
  static constexpr const char* name = "check_diagonal";
  static constexpr int lanes = warp_size;
  matrices a;
  bool positive;
  ledger notes;

  SHOAL_FN index_t parts() const { return ceil_div(a.rows, warp_size); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    share_part(g, t, a.rows, [&](index_t i) { check<T>(t.problem, i); });
  }

  template <class T>
  SHOAL_FN void check(index_t problem, index_t i) const {
    const T x = read_widened<T>(a, problem, i, i);
    if (positive ? !(real(x) > 0) : x == T(0)) notes.broke_down[problem] = 1;
    if (!is_finite(x)) notes.overflowed[problem] = 1;
  }
};

/// Gives every problem the findings about a matrix that they share.
struct share_notes {
  static constexpr const char* name = "share_notes";
  static constexpr int lanes = warp_size;
  ledger shared, notes;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if (g.rank() != 0) return;
    notes.given[t.problem] = *shared.given;
    notes.not_finite[t.problem] = *shared.not_finite;
    notes.broke_down[t.problem] = *shared.broke_down;
    notes.overflowed[t.problem] = *shared.overflowed;
  }
};

struct record_statuses {
  static constexpr const char* name = "record_statuses";
  static constexpr int lanes = warp_size;
  ledger notes;
  status* statuses;
  int* ranks;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if (g.rank() != 0) return;
    const status outcome = notes.status_of(t.problem);
    statuses[t.problem] = outcome;
    if (ranks != nullptr) ranks[t.problem] = outcome == status::ok ? notes.ranks[t.problem] : 0;
  }
};

}  // namespace shoal::detail
