// Steps that settle the rank of a large matrix m, which is a triangle or wide, and solve m x = c
// when it is deficient.
//
// Rotating the rows of (m | c) changes neither the solutions nor the residual. Once the rows of m
// are orthogonal, their lengths are its singular values, and x = m^H (c / lengths^2) over those
// kept.
#pragma once

#include "shoal/ops/minimum_norm.hpp"
#include "shoal/ops/round_robin_tournament.hpp"
#include "shoal/steps/step.hpp"

namespace shoal::detail {

/// The state of the rotations. All of it starts as zero.
struct rotation_state {
  int* sweeps_wanted;  ///< For each problem: 0 unless it is in doubt.
  double* norms;       ///< For each problem: the squared Frobenius norm of m.
  int* most_sweeps_wanted;
  unsigned long long* arrivals;
};

/// The sum of one row of doubles, in every lane.
template <class Group>
SHOAL_FN double total_of(const Group& g, const matrices& rows, index_t problem, index_t row = 0) {
  double sum = 0;
  share_out(g, 0, rows.cols, [&](index_t j) { sum += rows.of<double>(problem)(row, j); });
  return g.sum(sum);
}

/// Takes the square of the cut-off, or a little more, off the diagonal of m's Gram matrix.
struct shift_gram {
  static constexpr const char* name = "shift_gram";
  static constexpr int lanes = step_block;
  matrices squares;       ///< The squared column norms of m.
  matrices gram_squares;  ///< Those of the diagonal blocks, then those of what is below them.
  matrices blocks;        ///< One above another.
  double rcond;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto n = static_cast<double>(squares.cols);
    const double trace = total_of(g, squares, t.problem);
    const double on = total_of(g, gram_squares, t.problem, 0);
    const double below = total_of(g, gram_squares, t.problem, 1);
    // No eigenvalue is further from the mean than the root of all their squared distances from it.
    const double mean = trace / n;
    const double largest = mean + sqrt(larger(on + 2 * below - trace * mean, 0.0));
    const double rounding = 4 * n * limits<double>::epsilon * trace;
    const double shift = 1.02 * rcond * rcond * largest + rounding;
    share_out(g, 0, blocks.rows, [&](index_t i) {
      T& entry = blocks.of<T>(t.problem)(i, i % blocks.cols);
      entry = T(real(entry) - shift);
    });
  }
};

/// Marks the problems that are not proven to have full rank.
struct test_rank {
  static constexpr const char* name = "test_rank";
  static constexpr int lanes = warp_size;
  matrices squares;  ///< The squared column norms of m.
  /// If given, those of m's Gram matrix, and the next are then of the inverse's. Of each, they
  /// include one triangle at least.
  matrices gram_squares = {};
  matrices inverse_squares = {};
  matrices breakdowns = {};  ///< In place of those two, the flags of a shifted Gram matrix.
  double rcond = 0;
  rotation_state state = {};
  ledger notes = {};

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto total = [&](const matrices& row) { return total_of(g, row, t.problem); };
    const double norm2 = total(squares);
    const double inverse = total(inverse_squares);
    bool proven = gram_squares.cols == 0
                      ? proves_full_rank(norm2, inverse, rcond)
                      : proves_full_rank(sqrt(2 * total(gram_squares)), sqrt(2 * inverse), rcond);
    if (breakdowns.cols > 0) {
      bool broke = false;
      share_out(g, 0, breakdowns.cols,
                [&](index_t j) { broke = broke || breakdowns.of<int>(t.problem)(0, j) != 0; });
      proven = !g.any(broke);
    }
    if (g.rank() != 0) return;
    notes.ranks[t.problem] = static_cast<int>(squares.cols);
    state.norms[t.problem] = norm2;
    if (!proven && notes.status_of(t.problem) == status::ok) {
      state.sweeps_wanted[t.problem] = 1;
      *state.most_sweeps_wanted = 1;
    }
  }
};

/// One-sided Jacobi on the rows of the problems in doubt. The rows meet as in a round-robin
/// tournament, so all pairs of a round turn at once.
struct rotate_rows {
  static constexpr const char* name = "rotate_rows";
  static constexpr int lanes = warp_size;
  static constexpr bool spans_grid = true;
  matrices m, c;
  double rcond;
  rotation_state state;

  SHOAL_FN index_t parts() const { return ceil_div(m.rows, 2); }

  template <class T, class Group, class Grid>
  SHOAL_FN void run(const Group& g, const Grid& grid, index_t problems) const {
    // With an odd number of rows, the one that is paired with the last player sits the round out.
    const int players = 2 * static_cast<int>(parts());
    for (int sweep = 0; sweep<max_jacobi_sweeps&& * state.most_sweeps_wanted> sweep; ++sweep) {
      for (int round = 0; round < players - 1; ++round) {
        for (index_t item = grid.rank; item < problems * parts(); item += grid.size) {
          const index_t problem = item / parts();
          const auto [i, j] = pairing(players, round, static_cast<int>(item % parts()));
          if (j < m.rows && state.sweeps_wanted[problem] > sweep && turn<T>(g, problem, i, j)) {
            state.sweeps_wanted[problem] = sweep + 2;
            *state.most_sweeps_wanted = sweep + 2;
          }
        }
        grid.sync(state.arrivals);
      }
    }
  }

 private:
  /// Returns whether the rows needed it.
  template <class T, class Group>
  SHOAL_FN bool turn(const Group& g, index_t problem, index_t i, index_t j) const {
    using R = real_t<T>;
    const auto rows = m.of<T>(problem);
    R xx(0);
    R yy(0);
    T xy(0);
    share_out(g, 0, m.cols, [&](index_t at) {
      xx = add_square(rows(i, at), xx);
      yy = add_square(rows(j, at), yy);
      xy = multiply_add(conj(rows(i, at)), rows(j, at), xy);
    });
    xx = g.sum(xx);
    yy = g.sum(yy);
    xy = g.sum(xy);
    const R negligible = negligible_square(R(state.norms[problem]), R(rcond));
    if (!needs_rotation(xx, yy, xy, negligible, m.cols)) return false;
    const auto by = make_rotation(xx, yy, xy);
    const auto rotate = [&](const auto& lines) {
      share_out(g, 0, lines.cols(), [&](index_t at) {
        const T x = lines(i, at);
        const T y = lines(j, at);
        lines(i, at) = by.first(x, y);
        lines(j, at) = by.second(x, y);
      });
    };
    rotate(rows);
    rotate(c.of<T>(problem));
    return true;
  }
};

/// Divides each row of c by its squared singular value, or drops it into the residual. Marks the
/// problems whose x, found by substitution, must be replaced.
struct truncate_rows {
  static constexpr const char* name = "truncate_rows";
  static constexpr int lanes = step_block;
  matrices c, x, squares, rss;
  double rcond;
  rotation_state state;
  int* deficient;
  ledger notes;

  SHOAL_FN index_t parts() const { return greater<index_t>(c.cols, 1); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if (state.sweeps_wanted[t.problem] == 0) return;
    const auto square = squares.of<double>(t.problem);
    double largest = 0;
    share_out(g, 0, c.rows, [&](index_t i) { largest = larger(largest, square(0, i)); });
    const double cut_off = g.max(largest) * rcond * rcond;

    int rank = 0;
    double dropped = 0;
    share_out(g, 0, c.rows, [&](index_t i) {
      const bool kept = square(0, i) > cut_off;
      rank += kept ? 1 : 0;
      if (!kept) deficient[t.problem] = 1;
      if (t.part == c.cols) return;
      T& entry = c.of<T>(t.problem)(i, t.part);
      if (!kept) dropped = add_square(widened_t<T>(entry), dropped);
      entry = kept ? divide(entry, real_t<T>(square(0, i))) : T(0);
      // A cut-off below the rounding errors can keep a pivot that is exactly zero.
      if (!is_finite(x.of<T>(t.problem)(i, t.part))) deficient[t.problem] = 1;
    });
    rank = g.sum(rank);
    dropped = g.sum(dropped);
    if (g.rank() != 0) return;
    if (t.part < c.cols) rss.of<double>(t.problem)(0, t.part) += dropped;
    notes.ranks[t.problem] = rank;
    if (state.sweeps_wanted[t.problem] > max_jacobi_sweeps)
      notes.given[t.problem] = status::not_converged;
  }
};

}  // namespace shoal::detail
