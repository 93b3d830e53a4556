// Steps that move problems into their working copies and out again, and check them on the way.
//
// They compute in double precision on elements of either precision, so T is only `double` or
// `complex<double>`.
#pragma once

#include "shoal/core/computed_view.hpp"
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
  part kept = part::all;  ///< A triangle is that of a Hermitian matrix, whose diagonal is real.

  SHOAL_FN index_t parts() const { return patches{from.rows, from.cols}.count(); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const patches all{from.rows, from.cols};
    const index_t top = all.top(t.part);
    const index_t left = all.left(t.part);
    share_out(g, left, lesser(left + patches::side, from.cols), [&](index_t j) {
      double largest = 0;
      const index_t end = lesser(top + patches::side, kept == part::upper ? j + 1 : from.rows);
      for (index_t i = kept == part::lower ? greater(top, j) : top; i < end; ++i) {
        const T entry = read_widened<T>(from, t.problem, i, j);
        largest =
            larger(largest, largest_part(kept != part::all && i == j ? T(real(entry)) : entry));
      }
      if (largest > 0) raise_to(&found.kept(t.problem, j), exponent_of(largest) + exponents::bias);
    });
  }
};

/// Fills `to` with one part of `from`, scaled by powers of two, and with zeros elsewhere.
struct copy_entries {
  static constexpr const char* name = "copy_entries";
  static constexpr int lanes = step_block;
  enum class purpose {
    move,
    take_in,  ///< Notes Inf and NaN as bad input, and writes zero in their place.
    screen,   ///< Notes the same, and writes nothing.
    check,    ///< Writes nothing, but notes as an overflow what `to` could not hold.
    deliver,  ///< Writes NaN for a failed problem.
  };
  enum class diagonal { as_is, real, one };

  matrices from = {}, to = {};
  purpose why = purpose::move;
  part kept = part::all;
  diagonal middle = diagonal::as_is;
  symmetry unfold = symmetry::none;  ///< What fills the upper triangle from the lower one.
  exponents up = {}, down = {};
  int up_power = 1;
  matrices source_rows = {};     ///< If given, the row of `from` for each row of `to`.
  const int* only_if = nullptr;  ///< If given, a flag for each problem.
  ledger notes = {};

  SHOAL_FN index_t parts() const { return patches{to.rows, to.cols}.count(); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    if (only_if != nullptr && only_if[t.problem] == 0) return;
    if (to.element_bytes == sizeof(T)) {
      fill<T>(g, t);
    } else {
      fill<narrowed_t<T>>(g, t);
    }
  }

 private:
  struct patch {
    index_t top, left;
    int height, width;
  };

  SHOAL_FN bool writes() const { return why != purpose::screen && why != purpose::check; }

  /// U is the type of `to`. Most patches are a plain copy, or all zeros, and skip the questions
  /// that an entry can raise.
  template <class U, class Group>
  SHOAL_FN void fill(const Group& g, const task& t) const {
    const patches all{to.rows, to.cols};
    const index_t top = all.top(t.part);
    const index_t left = all.left(t.part);
    const auto clipped = [](index_t size) {
      return static_cast<int>(lesser(index_t{patches::side}, size));
    };
    const patch at{top, left, clipped(to.rows - top), clipped(to.cols - left)};
    const bool failed = why == purpose::deliver && notes.status_of(t.problem) != status::ok;
    const bool uniform = top != left || (kept == part::all && middle == diagonal::as_is);
    const bool unchanged = from.element_bytes == to.element_bytes && !from.conjugated &&
                           up.biased.data == nullptr && down.biased.data == nullptr &&
                           source_rows.data == nullptr &&
                           (unfold == symmetry::none || top > left) &&
                           top + at.height <= from.rows && left + at.width <= from.cols;

    if (failed || (uniform && is_outside(top, left))) {
      const U value = failed ? not_a_number<U>() : U(0);
      if (writes())
        transfer<U>(g, t.problem, at, [&](index_t /*i*/, index_t /*j*/) { return value; });
    } else if (uniform && unchanged) {
      transfer<U>(g, t.problem, at, from.of<const U>(t.problem));
    } else if (unchanged) {
      transfer_triangle<U>(g, t.problem, at);
    } else {
      transfer<U>(g, t.problem, at,
                  [&](index_t i, index_t j) { return U(entry<widened_t<U>>(t.problem, i, j)); });
    }
  }

  /// A patch on the diagonal. An entry outside the triangle reads the corner instead.
  template <class U, class Group>
  SHOAL_FN void transfer_triangle(const Group& g, index_t problem, const patch& at) const {
    const auto source = from.of<const U>(problem);
    transfer<U>(
        g, problem, at,
        [&](index_t i, index_t j) {
          return source(is_kept(i, j) ? i : at.top, is_kept(i, j) ? j : at.left);
        },
        [&](U value, index_t i, index_t j) {
          return select(is_kept(i, j), select(i == j, on_diagonal(value), value), U(0));
        });
  }

  struct as_read {
    template <class U>
    SHOAL_FN U operator()(U value, index_t /*i*/, index_t /*j*/) const {
      return value;
    }
  };

  /// What `finish` does to an entry does not hold up the loads of the next ones.
  template <class U, class Group, class Source, class Finish = as_read>
  SHOAL_FN void transfer(const Group& g, index_t problem, const patch& at, Source source,
                         Finish finish = {}) const {
    const auto target = to.of<U>(problem);
    const bool across = (to.by_rows && at.width >= 8) || (at.height < 8 && at.width > at.height);
    const int lines = across ? at.height : at.width;
    const int length = across ? at.width : at.height;
    const bool notices = why != purpose::move && why != purpose::deliver;
    const bool stores = writes();
    bool finite = true;
    // Several loads are under way before the first store waits for one.
    constexpr int ahead = on_device ? 4 : 1;
    // The warps take turns at the lines.
    constexpr int together = lesser(Group::size, warp_size);
    for (int line = g.rank() / together * ahead; line < lines;
         line += Group::size / together * ahead) {
      for (int along = g.rank() % together; along < length; along += together) {
        const auto row = [&](int s) { return at.top + (across ? line + s : along); };
        const auto col = [&](int s) { return at.left + (across ? along : line + s); };
        U values[ahead] = {};
        SHOAL_UNROLL
        for (int s = 0; s < ahead; ++s) {
          if (line + s < lines) values[s] = source(row(s), col(s));
        }
        SHOAL_UNROLL
        for (int s = 0; s < ahead; ++s) {
          const U value = finish(values[s], row(s), col(s));
          const bool sound = !notices || is_finite(value);
          finite = finite && sound;
          if (stores && line + s < lines) target(row(s), col(s)) = select(sound, value, U(0));
        }
      }
    }
    if (!finite) (why == purpose::check ? notes.overflowed : notes.not_finite)[problem] = 1;
  }

  SHOAL_FN bool is_kept(index_t i, index_t j) const {
    return kept != (i < j ? part::lower : part::upper) || i == j;
  }
  SHOAL_FN bool is_outside(index_t i, index_t j) const {
    return !is_kept(i, j) || i >= from.rows || j >= from.cols;
  }

  template <class T>
  SHOAL_FN T on_diagonal(T value) const {
    const T given = select(middle == diagonal::real && is_finite(value), T(real(value)), value);
    return select(middle == diagonal::one, T(1), given);
  }

  template <class T>
  SHOAL_FN T entry(index_t problem, index_t i, index_t j) const {
    if (i == j && middle == diagonal::one) return T(1);
    if (is_outside(i, j)) return T(0);
    const index_t row = source_rows.data == nullptr ? i : source_rows.of<int>(problem)(i);
    const bool mirrored = unfold != symmetry::none && i < j;
    T value = read_widened<T>(from, problem, mirrored ? j : row, mirrored ? row : j);
    if (mirrored && unfold == symmetry::hermitian) value = conj(value);
    if (i == j) value = on_diagonal(value);
    const int exponent = up_power * up(problem, j) - down(problem, j);
    return exponent == 0 ? value : times_pow2(value, exponent);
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

}  // namespace shoal::detail
