// How the rows of a batch of regressions are shared out.
//
// A *short* problem is one segment of rows, and one group takes it whole. A longer one is cut into
// segments, counted from its own first row so that its neighbours have no say in its bits. Each has
// a *slot* for its factor, and a tree of merges leaves the whole problem's in the slot of the
// first.
//
// The lengths of uneven groups are known only on the device, so their slots follow from where a
// segment starts. Cut all the rows into windows of a segment's length: in a window, at most one
// long group starts, and at most one other continues. So two slots a window are enough.
#pragma once

#include "shoal/steps/step.hpp"

namespace shoal::detail {

struct row_range {
  index_t first, count;
};

/// Segment `number` of a problem; or none, if the problem is negative.
struct segment_name {
  index_t problem, number;
};

struct partition {
  index_t problems = 0;
  index_t rows = 0;  ///< Of each problem, or of all the groups together.
  index_t segment = 1;
  bool grouped = false;
  const index_t* offsets = nullptr;
  const index_t* order = nullptr;
  index_t* owners = nullptr;  ///< The group of each slot, or -1.
  int* malformed =
      nullptr;  ///< Set if the offsets or the order cannot be used. All groups are then empty.

  SHOAL_FN bool is_malformed() const { return grouped && *malformed != 0; }
  SHOAL_FN row_range rows_of(index_t problem) const {
    if (!grouped) return {0, rows};
    if (is_malformed()) return {0, 0};
    return {offsets[problem], offsets[problem + 1] - offsets[problem]};
  }
  SHOAL_FN row_range rows_of(segment_name s) const {
    const row_range all = rows_of(s.problem);
    return {all.first + s.number * segment, lesser(segment, all.count - s.number * segment)};
  }

  SHOAL_FN bool has_short() const { return grouped || rows <= segment; }
  SHOAL_FN bool has_long() const { return rows > segment; }
  SHOAL_FN index_t windows() const { return ceil_div(rows, segment); }
  SHOAL_FN index_t slots() const { return (grouped ? 2 : problems) * windows(); }

  SHOAL_FN index_t slot_of(segment_name s) const {
    if (!grouped) return s.problem * windows() + s.number;
    return 2 * (offsets[s.problem] / segment + s.number) + (s.number == 0 ? 1 : 0);
  }
  SHOAL_FN segment_name in_slot(index_t slot) const {
    if (!grouped) return {slot / windows(), slot % windows()};
    const index_t owner = owners[slot];
    return {owner, owner < 0 ? 0 : slot / 2 - offsets[owner] / segment};
  }

  /// The group that holds a row, or -1.
  SHOAL_FN index_t group_at(index_t row) const {
    if (is_malformed() || row < offsets[0] || row >= offsets[problems]) return -1;
    index_t low = 0;
    index_t high = problems;
    while (high - low > 1) {
      const index_t middle = (low + high) / 2;
      (offsets[middle] <= row ? low : high) = middle;
    }
    return low;
  }
};

/// Looks for offsets that fall or leave the table, and for row numbers outside it.
struct check_groups {
  static constexpr const char* name = "check_groups";
  static constexpr int lanes = step_block;
  static constexpr index_t length = 2048;
  partition groups;
  index_t ordered_rows, table_rows;

  SHOAL_FN index_t parts() const {
    return ceil_div(greater(groups.problems, ordered_rows), length);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    const index_t first = t.part * length;
    bool wrong = false;
    share_out(g, first, lesser(first + length, groups.problems), [&](index_t i) {
      const index_t* const ends = groups.offsets + i;
      wrong = wrong || ends[0] < 0 || ends[0] > ends[1] || ends[1] > groups.rows;
    });
    share_out(g, first, lesser(first + length, ordered_rows), [&](index_t i) {
      wrong = wrong || groups.order[i] < 0 || groups.order[i] >= table_rows;
    });
    if (wrong) raise_to(groups.malformed, 1);
  }
};

struct find_owners {
  static constexpr const char* name = "find_owners";
  static constexpr int lanes = warp_size;
  partition groups;

  SHOAL_FN index_t parts() const { return ceil_div(groups.slots(), warp_size); }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    share_part(g, t, groups.slots(), [&](index_t slot) {
      // A long group that starts in a window holds its last row, and one that continues its first.
      const bool starts = slot % 2 == 1;
      const index_t window = slot / 2;
      index_t owner =
          groups.group_at((window + (starts ? 1 : 0)) * groups.segment - (starts ? 1 : 0));
      if (owner >= 0) {
        const row_range rows = groups.rows_of(owner);
        const index_t number = window - rows.first / groups.segment;
        const bool exists = rows.count > greater<index_t>(number, 1) * groups.segment;
        if (!exists || starts != (number == 0)) owner = -1;
      }
      groups.owners[slot] = owner;
    });
  }
};

}  // namespace shoal::detail
