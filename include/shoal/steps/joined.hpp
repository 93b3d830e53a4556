// Steps that do the work of several of staging.hpp and checks.hpp in one launch.
#pragma once

#include "shoal/steps/checks.hpp"

namespace shoal::detail {

/// T is as for `copy_entries`.
struct copy_both {
  static constexpr const char* name = "copy_both";
  static constexpr const char* header = "steps/joined";
  static constexpr int lanes = 2 * copy_entries::lanes;  ///< Enough for a patch in one round.
  copy_entries first, second;

  SHOAL_FN index_t parts() const { return first.parts() + second.parts(); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const bool is_first = t.part < first.parts();
    (is_first ? first : second)
        .template run<T>(g, task{t.problem, is_first ? t.part : t.part - first.parts(), t.space});
  }
};

/// Checks a factor's diagonal and a small solution, delivers that, and records the status.
struct conclude_solve {
  static constexpr const char* name = "conclude_solve";
  static constexpr const char* header = copy_both::header;
  static constexpr int lanes = 4 * step_block;
  check_diagonal diagonal;
  matrices solution, to;
  record_statuses record;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const auto x = solution.of<T>(t.problem);
    share_out(g, 0, to.rows, [&](index_t i) {
      bool finite = true;
      for (index_t j = 0; j < to.cols; ++j) finite = finite && is_finite(x(i, j));
      diagonal.check<widened_t<T>>(t.problem, i);
      if (!finite) record.notes.overflowed[t.problem] = 1;
    });
    g.sync();
    const bool failed = record.notes.status_of(t.problem) != status::ok;
    share_out(g, 0, to.rows, [&](index_t i) {
      for (index_t j = 0; j < to.cols; ++j)
        to.of<T>(t.problem)(i, j) = failed ? not_a_number<T>() : x(i, j);
    });
    record.run<T>(g, t);
  }
};

}  // namespace shoal::detail
