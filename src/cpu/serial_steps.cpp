#include "cpu/serial_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "shoal/steps/elimination.hpp"
#include "shoal/steps/staging.hpp"

namespace shoal::detail::host {
namespace {

/// So many lines of a matrix are read side by side, along their length, so that a copy which
/// transposes writes a whole cache line at a time.
constexpr int band = 8;

bool has_bands(const matrices& m) { return m.rows >= band && m.cols >= band; }

/// Calls `visit(first line)`. The last band may overlap the one before.
template <class Visit>
void for_each_band(index_t lines, Visit visit) {
  for (index_t first = 0; first < lines; first += band) visit(std::min(first, lines - band));
}

/// Calls `visit(line of the band, i, j)` from `begin` to `end` along a band.
template <bool ByRows, class Visit>
void for_each_entry(index_t first_line, index_t begin, index_t end, Visit visit) {
  for (index_t along = begin; along < end; ++along) {
#pragma GCC unroll 8
    for (int line = 0; line < band; ++line) {
      visit(line, ByRows ? first_line + line : along, ByRows ? along : first_line + line);
    }
  }
}

/// Calls `visit` with a value of m's element type, which is T or its narrow form.
template <class T, class Visit>
void with_element(const matrices& m, Visit visit) {
  m.element_bytes == sizeof(T) ? visit(T{}) : visit(narrowed_t<T>{});
}

template <class T>
void run_in_patches(const copy_entries& step, index_t problem) {
  for (index_t patch = 0; patch < step.parts(); ++patch) {
    step.run<T>(thread{}, task{problem, patch, {}});
  }
}

/// The part of a copy that starts on the diagonal at `corner`, and is at most a band each way.
copy_entries diagonal_block(copy_entries step, index_t corner) {
  const index_t rows = std::min<index_t>(band, step.to.rows - corner);
  const index_t cols = std::min<index_t>(band, step.to.cols - corner);
  for (matrices* m : {&step.from, &step.to}) *m = m->block(corner, corner, rows, cols);
  for (exponents* e : {&step.up, &step.down}) e->biased = e->biased.col_range(corner, cols);
  return step;
}

/// The power of two for each column. False if one is not a normal number.
bool find_scales(const copy_entries& step, index_t problem, std::span<double> scales) {
  for (index_t j = 0; j < step.to.cols; ++j) {
    const int exponent = step.up_power * step.up(problem, j) - step.down(problem, j);
    scales[j] = exponent == 0 ? 1 : times_pow2(1.0, exponent);
    if (!std::isnormal(scales[j])) return false;
  }
  return true;
}

/// Asks for the start of each line of a band; the processor finds the rest of a long one by itself.
/// Out of line, GCC would drop the call as having no effect.
template <class From>
[[gnu::always_inline]] inline void fetch_band(const matrices& m, index_t problem,
                                              index_t first_line, part kept) {
  constexpr index_t most = 2048 / sizeof(From), step = 64 / sizeof(From);
  const auto lines = (m.by_rows ? m : m.transposed()).of<const From>(problem);
  const bool ends_at_diagonal = kept == (m.by_rows ? part::lower : part::upper);
  for (index_t i = first_line; i < std::min<index_t>(first_line + band, lines.rows()); ++i) {
    const index_t begin = kept == part::all || ends_at_diagonal ? 0 : i;
    const index_t end = std::min<index_t>(lines.cols(), ends_at_diagonal ? i + 1 : unbounded);
    for (index_t j = begin; j < std::min(end, begin + most); j += step)
      __builtin_prefetch(&lines(i, j));
  }
}

/// False if it met Inf or NaN, which it leaves to the step itself.
template <class T, class From, class To, bool ByRows>
bool copy_bands(const copy_entries& step, index_t problem, const double* scales) {
  using purpose = copy_entries::purpose;
  const bool writes = step.why != purpose::screen && step.why != purpose::check;
  const auto from = step.from.of<const From>(problem);
  const auto to = step.to.of<To>(problem);
  const index_t length = ByRows ? step.to.cols : step.to.rows;
  bool finite = true;

  const auto fill = [&](index_t first_line, index_t begin, index_t end, part side) {
    if (step.kept != part::all && step.kept != side) {
      if (!writes) return;
      return for_each_entry<ByRows>(first_line, begin, end,
                                    [=](int /*line*/, index_t i, index_t j) { to(i, j) = To(0); });
    }
    std::array<finite_probe<To>, band> probes;
    for_each_entry<ByRows>(first_line, begin, end, [=, &probes](int line, index_t i, index_t j) {
      const auto value = To(T(from(i, j)) * scales[j]);
      probes[line].add(value);
      if (writes) to(i, j) = value;
    });
    for (const finite_probe<To>& probe : probes) finite = finite && !probe.tripped();
  };
  const bool uniform = step.kept == part::all && step.middle == copy_entries::diagonal::as_is;
  for_each_band(ByRows ? step.to.rows : step.to.cols, [&](index_t first) {
    fetch_band<From>(step.from, problem, first + band, step.kept);
    const index_t corner = uniform ? length : std::min(first, length);
    fill(first, 0, corner, ByRows ? part::lower : part::upper);
    if (corner == length) return;
    run_in_patches<T>(diagonal_block(step, corner), problem);
    fill(first, corner + band, length, ByRows ? part::upper : part::lower);
  });
  return finite;
}

template <class T>
bool run(const copy_entries& step, index_t problems) {
  // An entry may be copied twice, so a scaling in place is not for bands.
  const bool in_place = step.from.data == step.to.data && step.why != copy_entries::purpose::screen;
  if (!has_bands(step.to) || in_place || step.from.rows < step.to.rows ||
      step.from.cols < step.to.cols || step.from.conjugated || step.unfold != symmetry::none ||
      step.source_rows.data != nullptr || step.only_if != nullptr) {
    return false;
  }
  std::vector<double> scales(step.to.cols);
  with_element<T>(step.from, [&]<class From>(From /*type*/) {
    with_element<T>(step.to, [&]<class To>(To /*type*/) {
      const auto copy =
          step.from.by_rows ? copy_bands<T, From, To, true> : copy_bands<T, From, To, false>;
      for (index_t p = 0; p < problems; ++p) {
        const bool failed =
            step.why == copy_entries::purpose::deliver && step.notes.status_of(p) != status::ok;
        if (failed || !find_scales(step, p, scales) || !copy(step, p, scales.data())) {
          run_in_patches<T>(step, p);
        }
      }
    });
  });
  return true;
}

template <class From, bool ByRows>
void measure_bands(const measure_range& step, index_t problem) {
  const auto from = step.from.of<const From>(problem);
  std::vector<real_t<From>> largest(step.from.cols);
  for_each_band(ByRows ? step.from.rows : step.from.cols, [&](index_t first) {
    for_each_entry<ByRows>(first, 0, ByRows ? step.from.cols : step.from.rows,
                           [&](int /*line*/, index_t i, index_t j) {
                             largest[j] = larger(largest[j], largest_part(from(i, j)));
                           });
  });
  for (index_t j = 0; j < step.from.cols; ++j) {
    if (largest[j] == 0) continue;
    raise_to(&step.found.kept(problem, j), exponent_of<double>(largest[j]) + exponents::bias);
  }
}

template <class T>
bool run(const measure_range& step, index_t problems) {
  if (!has_bands(step.from) || step.kept != part::all) return false;
  with_element<T>(step.from, [&]<class From>(From /*type*/) {
    const auto measure = step.from.by_rows ? measure_bands<From, true> : measure_bands<From, false>;
    for (index_t p = 0; p < problems; ++p) measure(step, p);
  });
  return true;
}

/// Makes the interchanges once, where the step follows each row through all of them.
template <class T>
bool run(const trace_rows& step, index_t problems) {
  const index_t n = step.pivots.rows;
  for (index_t p = 0; p < problems; ++p) {
    const auto pivots = step.pivots.of<int>(p);
    const auto sources = step.sources.of<int>(p);
    for (index_t i = 0; i < n; ++i) sources(i) = static_cast<int>(i);
    index_t done = 0;
    for (; done < n && pivots(done) >= 0 && pivots(done) < n; ++done) {
      std::swap(sources(done), sources(pivots(done)));
    }
    if (done == n) continue;
    step.notes.given[p] = status::invalid_argument;
    for (index_t i = 0; i < n; ++i) sources(i) = 0;
  }
  return true;
}

template <class Step>
bool run_as(const staged::any_step& work, index_t problems) {
  if (work.name != Step::name) return false;
  const Step& step = *static_cast<const Step*>(work.arguments);
  return work.type == scalar_type::c128 ? run<complex<double>>(step, problems)
                                        : run<double>(step, problems);
}

}  // namespace

bool run_serially(const staged::any_step& work, index_t problems) {
  return run_as<copy_entries>(work, problems) || run_as<measure_range>(work, problems) ||
         run_as<trace_rows>(work, problems);
}

}  // namespace shoal::detail::host
