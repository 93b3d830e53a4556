// Steps that find the eigenvalues of a real tridiagonal matrix, or the singular values of an upper
// bidiagonal one, with their vectors, by divide and conquer (LAPACK: stedc, bdsdc).
//
// Each level merges neighbouring ranges of columns, whose decompositions are known, into ranges of
// twice the width. What joins two ranges is of rank one, so a merge is a secular equation. A range
// of a bidiagonal matrix leaves out its last row, unless that is the matrix's last; so its last
// right vector is a null vector, and its last left vector is that row's unit vector.
//
// The values ascend. They and the equations are in double precision for every type.
#pragma once

#include "shoal/ops/secular_equation.hpp"
#include "shoal/steps/step.hpp"

namespace shoal::detail {

/// What a merge keeps beside each of its terms.
struct merge_note {
  int column;           ///< Whose value is this term's pole.
  int exponent;         ///< By which the merge is scaled down.
  double cosine, sine;  ///< Beside a first term: the turn that joins the two null vectors.
  double v_scale = 0, u_scale = 0;  ///< What gives the root's vectors unit length.
};

struct merge_level {
  static constexpr const char* header = "steps/spectral_merges";

  matrices bands;         ///< As `reduction` leaves them.
  matrices values;        ///< A row of doubles.
  matrices v, u;          ///< Their entries stay real. A tridiagonal matrix has no u.
  matrices terms, notes;  ///< A row of `secular_term`, and one of `merge_note`.
  int width;              ///< Of the ranges that it makes.

  struct range {
    int first, middle, last;
    int count;  ///< Of terms; one column is left over if there is a null vector.

    SHOAL_FN bool is_merged() const { return middle < last; }
    SHOAL_FN bool has_term(int column) const { return is_merged() && column < first + count; }
    SHOAL_FN bool has_null_vector() const { return first + count < last; }
  };

  SHOAL_FN int order() const { return static_cast<int>(v.cols); }
  SHOAL_FN bool is_bidiagonal() const { return u.rows > 0; }

  SHOAL_FN range range_of(int column) const {
    const int first = column & -width;
    const int last = lesser(first + width, order());
    return {first, first + width / 2, last,
            last - first - (is_bidiagonal() && last < order() ? 1 : 0)};
  }
  SHOAL_FN secular_term* terms_of(index_t problem, const range& r) const {
    return static_cast<secular_term*>(terms.from_problem(problem).data) + r.first;
  }
  SHOAL_FN merge_note* notes_of(index_t problem, const range& r) const {
    return static_cast<merge_note*>(notes.from_problem(problem).data) + r.first;
  }
  SHOAL_FN secular_equation equation_of(index_t problem, const range& r) const {
    return {terms_of(problem, r), r.count, is_bidiagonal()};
  }

  /// Calls `visit(range, i)` for the calling lane's share of the terms in `count` columns from
  /// `first`, and waits for the group.
  template <class Group, class Visit>
  SHOAL_FN void for_each_term(const Group& g, int first, int count, Visit visit) const {
    SHOAL_ROLLED
    for (int column = first + g.rank(); column < lesser(first + count, order());
         column += Group::size) {
      const range r = range_of(column);
      if (r.has_term(column)) visit(r, column - r.first);
    }
    g.sync();
  }
};

/// Decomposes the ranges of one column. A group writes one row of v and of u.
struct start_merges {
  static constexpr const char* name = "start_merges";
  static constexpr const char* header = merge_level::header;
  static constexpr int lanes = warp_size;
  merge_level level;

  SHOAL_FN index_t parts() const { return greater(level.v.rows, level.u.rows); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto band = level.bands.of<double>(t.problem);
    const index_t i = t.part;
    const bool last = i == level.order() - 1;
    const auto write_row = [&](const matrices& basis, T diagonal) {
      if (i >= basis.rows) return;
      share_out(g, 0, basis.cols,
                [&](index_t j) { basis.of<T>(t.problem)(i, j) = select(i == j, diagonal, T(0)); });
    };
    write_row(level.v, T(1));
    write_row(level.u, T(last && band(i, 0) < 0 ? -1 : 1));
    if (g.rank() != 0 || i >= level.order()) return;

    double& value = level.values.of<double>(t.problem)(0, i);
    if (level.is_bidiagonal()) {
      value = last ? abs(band(i, 0)) : 0;
    } else {
      value = band(i, 0) - (i > 0 ? abs(band(i - 1, 1)) : 0) - (last ? 0 : abs(band(i, 1)));
    }
  }
};

/// Finds the values of each merge, and all that its vectors are made of.
struct solve_merges {
  static constexpr const char* name = "solve_merges";
  static constexpr const char* header = merge_level::header;
  static constexpr int lanes = 512;
  merge_level level;
  int span;  ///< The columns that a group takes: whole ranges.

  SHOAL_FN index_t parts() const { return ceil_div(level.order(), span); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto for_each_term = [&](auto visit) {
      level.for_each_term(g, static_cast<int>(t.part) * span, span, visit);
    };
    using range = merge_level::range;
    for_each_term([&](const range& r, int i) { pose<T>(t.problem, r, i); });
    for_each_term([&](const range& r, int i) {
      const secular_equation equation = level.equation_of(t.problem, r);
      equation.solve(i);
      level.values.of<double>(t.problem)(0, r.first + i) =
          times_pow2(equation.root(i), level.notes_of(t.problem, r)->exponent);
    });
    for_each_term([&](const range& r, int i) {
      level.terms_of(t.problem, r)[i].z = level.equation_of(t.problem, r).fitted_z(i);
    });
    for_each_term([&](const range& r, int i) { measure(t.problem, r, i); });
  }

 private:
  /// Sets up a term of the equation, scaled to about 1 and in the order of the poles.
  template <class T>
  SHOAL_FN void pose(index_t problem, const merge_level::range& r, int i) const {
    const bool bidiagonal = level.is_bidiagonal();
    const int joint = r.middle - 1;
    const int column = r.first + i;
    const auto values = level.values.of<double>(problem);
    double right = level.bands.of<double>(problem)(joint, 1);
    double left = bidiagonal ? level.bands.of<double>(problem)(joint, 0) : abs(right);

    // The joining row of a bidiagonal matrix has a pole at zero, which must come first.
    const auto key = [&](int j) { return bidiagonal && j == joint ? -1 : values(0, j); };
    const double own_key = key(column);
    double largest = larger(abs(left), abs(right));
    int place = 0;
    SHOAL_INTERLEAVED
    for (int j = r.first; j < r.first + r.count; ++j) {
      largest = larger(largest, abs(values(0, j)));
      place += key(j) < own_key || (key(j) == own_key && j < column) ? 1 : 0;
    }
    merge_note note{column, exponent_of(largest), 1, 0};
    left = times_pow2(left, -note.exponent);
    right = times_pow2(right, -note.exponent);
    if (!bidiagonal) {
      left = sqrt(left);
      right = right < 0 ? -left : left;
    }

    const auto z_of = [&](int j) {
      const auto v = level.v.of<T>(problem);
      return j <= joint ? left * real(v(joint, j)) : right * real(v(r.middle, j));
    };
    double z = z_of(column);
    if (abs(z) < secular_equation::least_z) z = secular_equation::least_z;
    if (column == joint && r.has_null_vector()) {
      const double length = hypotenuse(z, z_of(r.last - 1));
      note.cosine = z / length;
      note.sine = z_of(r.last - 1) / length;
      z = length;
    }
    level.terms_of(problem, r)[place] = {
        {times_pow2(values(0, column), -note.exponent), place * secular_equation::spacing}, z};
    level.notes_of(problem, r)[place] = note;
  }

  SHOAL_FN void measure(index_t problem, const merge_level::range& r, int j) const {
    const secular_equation equation = level.equation_of(problem, r);
    const secular_term* const terms = level.terms_of(problem, r);
    const secular_term root = terms[j];
    double v = 0;
    double u = 0;
    SHOAL_INTERLEAVED
    for (int i = 0; i < r.count; ++i) {
      const double entry = equation.entry(terms[i].pole, terms[i].z, root);
      v = add_square(entry, v);
      u = add_square(secular_equation::left_entry(terms[i].pole, entry), u);
    }
    level.notes_of(problem, r)[j].v_scale = rsqrt(v);
    level.notes_of(problem, r)[j].u_scale = rsqrt(u);
  }
};

/// Multiplies v, and u, by the vectors of each merge. A group takes a strip of rows into its
/// workspace and a lane takes a column, whose factors it computes as it goes; so the product is in
/// place, and those vectors are never stored.
struct combine_vectors {
  static constexpr const char* name = "combine_vectors";
  static constexpr const char* header = merge_level::header;
  static constexpr int lanes = 256;
  merge_level level;
  int height;  ///< Of a strip: `height_for` the type.

  static SHOAL_FN constexpr int height_for(index_t real_bytes) {
    return static_cast<int>(strip_bytes / real_bytes);
  }

  /// The columns that a strip writes.
  SHOAL_FN int span() const { return greater(level.width, height); }
  SHOAL_FN index_t strips() const { return ceil_div(level.order(), height); }
  SHOAL_FN index_t parts() const { return strips() * (level.is_bidiagonal() ? 2 : 1); }
  SHOAL_FN index_t workspace_bytes(int /*lanes_used*/, index_t /*scalar_bytes*/) const {
    return (greater(level.width / 2, height) + 1) * index_t{sizeof(piece<double>)};
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const int top = static_cast<int>(t.part % strips()) * height;
    const bool of_u = t.part >= strips();
    // A strip has entries in one half of its range, and gains one in the joining column.
    const int half = greater(level.width / 2, height);
    const int left = top & -span();
    const strip<real_t<T>> s{
        (of_u ? level.u : level.v).row_range(top, lesser(height, level.order() - top)),
        t.problem,
        of_u,
        greater((top & -half) - 1, left),
        (top & -half) + half,
        static_cast<piece<real_t<T>>*>(t.space.data)};
    using range = merge_level::range;
    level.for_each_term(g, left, span(), [&](const range& r, int i) { take<T>(s, r, i); });
    level.for_each_term(g, left, span(), [&](const range& r, int j) { give<T>(s, r, j); });
  }

 private:
  static constexpr int strip_bytes = 128;

  /// One column of a strip, with its term.
  template <class R>
  struct piece {
    R rows[strip_bytes / sizeof(R)];
    secular_pole pole;
    double z;
  };
  template <class R>
  struct strip {
    matrices entries;
    index_t problem;
    bool of_u;
    int first, last;  ///< The columns that are held.
    piece<R>* held;
  };

  template <class T, class R = real_t<T>>
  SHOAL_FN void take(const strip<R>& s, const merge_level::range& r, int i) const {
    const auto x = s.entries.template of<T>(s.problem);
    const merge_note note = level.notes_of(s.problem, r)[i];
    if (note.column < s.first || note.column >= s.last) return;
    const secular_term& term = level.terms_of(s.problem, r)[i];
    piece<R> column{{}, term.pole, term.z};
    SHOAL_UNROLL
    for (int row = 0; row < height_for(sizeof(R)); ++row) {
      if (row < s.entries.rows) column.rows[row] = real(x(row, note.column));
    }
    s.held[note.column - s.first] = column;
    if (i == 0 && !s.of_u && r.has_null_vector())
      turn_null_vectors<T>(s, note, s.held[note.column - s.first], r.last - 1);
  }

  template <class T, class R = real_t<T>>
  static SHOAL_FN void turn_null_vectors(const strip<R>& s, const merge_note& note, piece<R>& joint,
                                         int other) {
    const auto x = s.entries.template of<T>(s.problem);
    for (int row = 0; row < s.entries.rows; ++row) {
      const double first = joint.rows[row];
      const double second = real(x(row, other));
      joint.rows[row] = R(note.cosine * first + note.sine * second);
      x(row, other) = T(R(note.cosine * second - note.sine * first));
    }
  }

  template <class T, class R = real_t<T>>
  SHOAL_FN void give(const strip<R>& s, const merge_level::range& r, int j) const {
    constexpr int rows = height_for(sizeof(R));
    // A smaller entry is only what keeping the poles apart has made of a zero.
    constexpr R least_entry = 0x1p-80;
    const secular_equation equation = level.equation_of(s.problem, r);
    const secular_term root = level.terms_of(s.problem, r)[j];
    const merge_note& note = level.notes_of(s.problem, r)[j];
    const double scale = s.of_u ? note.u_scale : note.v_scale;
    R sums[rows] = {};
    SHOAL_INTERLEAVED
    for (int i = greater(r.first, s.first); i < lesser(r.first + r.count, s.last); ++i) {
      const piece<R>& column = s.held[i - s.first];
      double entry = equation.entry(column.pole, column.z, root);
      if (s.of_u) entry = secular_equation::left_entry(column.pole, entry);
      const R factor = R(entry * scale);
      SHOAL_UNROLL
      for (int row = 0; row < rows; ++row) sums[row] = fused(column.rows[row], factor, sums[row]);
    }
    const auto x = s.entries.template of<T>(s.problem);
    SHOAL_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (row < s.entries.rows)
        x(row, r.first + j) = T(abs(sums[row]) < least_entry ? 0 : sums[row]);
    }
  }
};

}  // namespace shoal::detail
