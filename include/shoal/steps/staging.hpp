// Steps that move problems into their working copies and out again, and check them on the way.
//
// They compute in double precision on elements of either precision, so T is only `double` or
// `complex<double>`.
#pragma once

#include "shoal/steps/step.hpp"

namespace shoal::detail {

template <class T>
using narrowed_t = choose_t<is_complex<T>, complex<float>, float>;

template <class T>
SHOAL_FN T read_widened(const matrices& m, index_t problem, index_t i, index_t j) {
  const T value =
      m.element_bytes == sizeof(T) ? m.of<T>(problem)(i, j) : T(m.of<narrowed_t<T>>(problem)(i, j));
  return m.conjugated ? conj(value) : value;
}

/// Square patches, so that a copy which transposes finds its lines in the cache.
struct patches {
  static constexpr index_t side = 32;
  index_t rows, cols;

  SHOAL_FN index_t count() const { return ceil_div(rows, side) * ceil_div(cols, side); }
  SHOAL_FN index_t top(index_t patch) const { return patch % ceil_div(rows, side) * side; }
  SHOAL_FN index_t left(index_t patch) const { return patch / ceil_div(rows, side) * side; }
};

/// Binary exponents, one for each column or, with a stride of 0, one for the matrix. They are kept
/// with a bias, so that 0 means that every entry was zero.
struct exponents {
  static constexpr int bias = 2048;
  matrices biased;

  SHOAL_FN int& kept(index_t problem, index_t col) const { return biased.of<int>(problem)(0, col); }
  SHOAL_FN int operator()(index_t problem, index_t col) const {
    return biased.data == nullptr || kept(problem, col) == 0 ? 0 : kept(problem, col) - bias;
  }
};

/// Finds the exponents that bring a matrix, or each of its columns, near 1.
struct measure_range {
  static constexpr const char* name = "measure_range";
  static constexpr int lanes = warp_size;
  matrices from;
  exponents found;

  SHOAL_FN index_t parts() const { return patches{from.rows, from.cols}.count(); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const patches all{from.rows, from.cols};
    const index_t top = all.top(t.part);
    const index_t left = all.left(t.part);
    share_out(g, left, lesser(left + patches::side, from.cols), [&](index_t j) {
      double largest = 0;
      for (index_t i = top; i < lesser(top + patches::side, from.rows); ++i) {
        largest = larger(largest, largest_part(read_widened<T>(from, t.problem, i, j)));
      }
      if (largest > 0) raise_to(&found.kept(t.problem, j), exponent_of(largest) + exponents::bias);
    });
  }
};

/// Fills `to` with one part of `from`, scaled by powers of two, and with zeros elsewhere.
struct copy_entries {
  static constexpr const char* name = "copy_entries";
  static constexpr int lanes = warp_size;
  enum class purpose {
    move,
    take_in,  ///< Notes Inf and NaN as bad input and writes zero, so that no vendor routine meets
              ///< them.
    check,    ///< Writes nothing, but notes as an overflow what `to` could not hold.
    deliver,  ///< Writes NaN for a failed problem.
  };
  enum class diagonal { as_is, real, one };

  matrices from = {}, to = {};
  purpose why = purpose::move;
  part kept = part::all;
  diagonal middle = diagonal::as_is;
  exponents up = {}, down = {};
  int up_power = 1;
  matrices source_rows = {};     ///< If given, the row of `from` for each row of `to`.
  const int* only_if = nullptr;  ///< If given, a flag for each problem.
  ledger notes = {};

  SHOAL_FN index_t parts() const { return patches{to.rows, to.cols}.count(); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if (only_if != nullptr && only_if[t.problem] == 0) return;
    const bool failed = why == purpose::deliver && notes.status_of(t.problem) != status::ok;
    const patches all{to.rows, to.cols};
    const index_t top = all.top(t.part);
    const index_t left = all.left(t.part);
    const index_t height = lesser(index_t{patches::side}, to.rows - top);
    const index_t width = lesser(index_t{patches::side}, to.cols - left);
    const bool across = (to.by_rows && width >= 8) || (height < 8 && width > height);
    const index_t lines = across ? height : width;
    // Several loads are under way before the first store waits for one.
    constexpr int ahead = on_device ? 4 : 1;
    for (index_t line = 0; line < lines; line += ahead) {
      share_out(g, 0, across ? width : height, [&](index_t along) {
        const auto row = [&](int s) { return top + (across ? line + s : along); };
        const auto col = [&](int s) { return left + (across ? along : line + s); };
        T stored[ahead] = {};
        SHOAL_UNROLL
        for (int s = 0; s < ahead; ++s) {
          if (line + s < lines) stored[s] = fetch<T>(t.problem, row(s), col(s));
        }
        SHOAL_UNROLL
        for (int s = 0; s < ahead; ++s) {
          if (line + s >= lines) break;
          const T value =
              failed ? not_a_number<T>() : adjusted(stored[s], t.problem, row(s), col(s));
          if (to.element_bytes == sizeof(T)) {
            put(t.problem, row(s), col(s), value);
          } else {
            put(t.problem, row(s), col(s), narrowed_t<T>(value));
          }
        }
      });
    }
  }

 private:
  template <class T>
  SHOAL_FN T fetch(index_t problem, index_t i, index_t j) const {
    const bool outside = (kept == part::lower && i < j) || (kept == part::upper && i > j);
    if (outside || i >= from.rows || j >= from.cols) return T(0);
    const index_t row = source_rows.data == nullptr ? i : source_rows.of<int>(problem)(i);
    return read_widened<T>(from, problem, row, j);
  }

  template <class T>
  SHOAL_FN T adjusted(T value, index_t problem, index_t i, index_t j) const {
    if (i == j && middle == diagonal::one) return T(1);
    if (i == j && middle == diagonal::real && is_finite(value)) return T(real(value));
    const int exponent = up_power * up(problem, j) - down(problem, j);
    return exponent == 0 ? value : times_pow2(value, exponent);
  }

  template <class U>
  SHOAL_FN void put(index_t problem, index_t i, index_t j, U value) const {
    if ((why == purpose::take_in || why == purpose::check) && !is_finite(value)) {
      (why == purpose::check ? notes.overflowed : notes.not_finite)[problem] = 1;
      value = U(0);
    }
    if (why != purpose::check) to.of<U>(problem)(i, j) = value;
  }
};

/// Sums |x|^2, or |x|, down each column of one part of a matrix, to a row of doubles.
struct sum_columns {
  static constexpr const char* name = "sum_columns";
  static constexpr int lanes = step_block;
  matrices from, sums = {};
  part kept = part::all;
  bool squares = true;
  bool hermitian = false;  ///< The lower triangle stands for the upper too.

  SHOAL_FN index_t parts() const { return from.cols; }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const index_t j = t.part;
    double sum = 0;
    share_out(g, kept == part::lower ? j : 0,
              kept == part::upper ? lesser(j + 1, from.rows) : from.rows, [&](index_t i) {
                const bool mirror = hermitian && i < j;
                const T x = read_widened<T>(from, t.problem, mirror ? j : i, mirror ? i : j);
                sum = squares ? add_square(x, sum) : sum + modulus(x);
              });
    sum = g.sum(sum);
    if (g.rank() == 0) sums.of<double>(t.problem)(0, j) = sum;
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
    share_part(g, t, a.rows, [&](index_t i) {
      const T x = read_widened<T>(a, t.problem, i, i);
      if (positive ? !(real(x) > 0) : x == T(0)) notes.broke_down[t.problem] = 1;
      if (!is_finite(x)) notes.overflowed[t.problem] = 1;
    });
  }
};

/// Copies columns of indices, 32 or 64 bits wide, and counts them from 0. One that is out of range,
/// as a failed vendor routine may leave it, becomes its own position.
struct copy_indices {
  static constexpr const char* name = "copy_indices";
  static constexpr int lanes = warp_size;
  matrices from, to;
  int origin = 0;

  SHOAL_FN index_t parts() const { return ceil_div(to.rows, warp_size); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    share_part(g, t, to.rows, [&](index_t i) {
      const index_t at = t.problem * from.batch_stride + i * from.row_stride;
      const index_t given = from.element_bytes == sizeof(int)
                                ? static_cast<const int*>(from.data)[at]
                                : static_cast<const index_t*>(from.data)[at];
      const bool valid = given >= origin && given - origin < to.rows;
      to.of<int>(t.problem)(i) = static_cast<int>(valid ? given - origin : i);
    });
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
