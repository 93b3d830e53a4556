// The QR factorisation of a long panel by a team of blocks, in LAPACK's format (LAPACK: geqr2).
//
// Each member keeps a run of the rows in its workspace. It posts the products of the pivot's column
// with itself and with every later one, and from the sums of those all members make the same
// reflection. So a team meets once for each column.
#pragma once

#include "shoal/steps/reflectors.hpp"

namespace shoal::detail {

struct qr_in_teams {
  static constexpr const char* name = "qr_in_teams";
  static constexpr const char* header = "steps/qr_teams";
  static constexpr int lanes = 4 * step_block;
  static constexpr bool spans_grid = true;
  matrices a, tau;  ///< a is not wide.
  /// Column-major, with a row for each member and one for the pivot's row. Even and odd pivots take
  /// the two halves of its columns.
  matrices posts;
  unsigned long long* arrivals;  ///< For each problem's barrier. Only teams of one size share them.

  /// The members of a team. The launch must have at least as many groups.
  SHOAL_FN index_t parts() const { return posts.rows - 1; }
  SHOAL_FN index_t rows_each() const { return ceil_div(a.rows, parts()); }

  /// Of a column in the workspace, which ends with the scale of its tail. Neighbours start in
  /// different banks.
  SHOAL_FN index_t stride() const { return round_up(rows_each(), 16) + 8; }
  SHOAL_FN index_t workspace_bytes(int /*lanes_used*/, index_t scalar_bytes) const {
    return stride() * a.cols * scalar_bytes;
  }
  /// The most rows for which a workspace has no more than `entries` to a column.
  static SHOAL_FN constexpr index_t rows_within(index_t entries) { return (entries - 8) / 16 * 16; }

  template <class T, class Group, class Grid>
  SHOAL_FN void run(const Group& g, const Grid& grid, index_t problems) const;
};

/// One member's rows of one problem.
template <class T>
class team_rows {
 public:
  SHOAL_FN team_rows(const qr_in_teams& all, index_t problem, index_t member, T* room)
      : all_(all),
        problem_(problem),
        member_(static_cast<int>(member)),
        members_(static_cast<int>(all.parts())),
        first_(static_cast<int>(lesser(member * all.rows_each(), all.a.rows))),
        rows_(static_cast<int>(lesser(all.rows_each(), all.a.rows - first_))),
        cols_(static_cast<int>(all.a.cols)),
        stride_(static_cast<int>(all.stride())),
        room_(room) {}

  template <class Group>
  SHOAL_FN void load(const Group& g) const {
    const auto panel = all_.a.of<T>(problem_);
    for_each_entry(
        g, [&](int i, int j) { return panel(first_ + i, j); },
        [&](int i, int j, T entry) { column(j)[i] = entry; });
  }

  template <class Group>
  SHOAL_FN void store(const Group& g) const {
    const auto panel = all_.a.of<T>(problem_);
    for_each_entry(
        g,
        [&](int i, int j) {
          return select(first_ + i > j, column(j)[i] * tail_scale(j), column(j)[i]);
        },
        [&](int i, int j, T entry) { panel(first_ + i, j) = entry; });
  }

  /// Makes and applies reflection k, with a run of Lanes lanes for each column.
  template <int Lanes, class Group, class Grid>
  SHOAL_FN void eliminate(const Group& g, const Grid& grid, int k) const {
    constexpr int width = lesser(Lanes, Group::size);
    const int own = g.rank() / width;
    SHOAL_ROLLED
    for (int j = k; j < cols_; j += Group::size / width) post<width>(g, k, j + own);
    grid.sync(all_.arrivals + problem_, members_);
    SHOAL_ROLLED
    for (int j = k; j < cols_; j += Group::size / width) reflect<width>(g, k, j + own);
    g.sync();
  }

 private:
  /// The posts that a lane asks for at once.
  static constexpr int depth = sizeof(T) > 8 ? 4 : 8;

  SHOAL_FN T* column(int j) const { return room_ + index_t{j} * stride_; }
  SHOAL_FN T& tail_scale(int j) const { return column(j)[stride_ - 1]; }
  SHOAL_FN T* posts(int k, int j) const {
    return &all_.posts.of<T>(problem_)(0, k % 2 * cols_ + lesser(j, cols_ - 1));
  }
  SHOAL_FN bool has_row(int k) const { return k >= first_ && k < first_ + rows_; }
  SHOAL_FN int first_below(int k) const { return greater(k + 1 - first_, 0); }

  /// `put(i, get(i))` for every Lanes-th row from `first` on. Several reads are under way at once.
  template <int Lanes, class Get, class Put>
  SHOAL_FN void for_each_row(int first, Get get, Put put) const {
    constexpr int together = 4;
    SHOAL_ROLLED
    for (int i = first; i < rows_; i += together * Lanes) {
      T got[together];
      SHOAL_UNROLL
      for (int e = 0; e < together; ++e) got[e] = get(i + e * Lanes < rows_ ? i + e * Lanes : i);
      SHOAL_UNROLL
      for (int e = 0; e < together; ++e) {
        if (i + e * Lanes < rows_) put(i + e * Lanes, got[e]);
      }
    }
  }

  template <class Group, class Get, class Put>
  SHOAL_FN void for_each_entry(const Group& g, Get get, Put put) const {
    constexpr int width = lesser(Group::size, warp_size);
    SHOAL_ROLLED
    for (int j = g.rank() / width; j < cols_; j += Group::size / width) {
      for_each_row<width>(
          g.rank() % width, [&](int i) { return get(i, j); },
          [&](int i, T entry) { put(i, j, entry); });
    }
    g.sync();
  }

  /// Here and in `reflect`, a run past the last column only takes part in the sums.
  template <int Lanes, class Group>
  SHOAL_FN void post(const Group& g, int k, int j) const {
    const int lane = g.rank() % Lanes;
    T dot(0);
    if (j < cols_) {
      for_each_row<Lanes>(
          first_below(k) + lane, [&](int i) { return conj(column(k)[i]) * column(j)[i]; },
          [&](int /*i*/, T product) { dot = dot + product; });
    }
    dot = g.template sum<Lanes>(dot);
    if (j >= cols_ || lane != 0) return;
    posts(k, j)[member_] = dot;
    if (has_row(k)) posts(k, j)[members_] = column(j)[k - first_];
  }

  template <int Lanes, class Group>
  SHOAL_FN void reflect(const Group& g, int k, int j) const {
    const int lane = g.rank() % Lanes;
    const T* const squares = posts(k, k);
    const T* const dots = posts(k, j);
    const T alpha = squares[members_];
    const T top = dots[members_];
    real_t<T> rest(0);
    T dot(0);
    SHOAL_ROLLED
    for (int first = lane; first < members_; first += depth * Lanes) {
      SHOAL_UNROLL
      for (int i = 0; i < depth; ++i) {
        const int from = first + i * Lanes;
        rest += select(from < members_, real(squares[lesser(from, members_)]), real_t<T>(0));
        dot = dot + select(from < members_, dots[lesser(from, members_)], T(0));
      }
    }
    dot = g.template sum<Lanes>(dot);
    const auto h = reflection_from(alpha, g.template sum<Lanes>(rest));
    if (j == k && lane == 0) record(k, h);
    if (j == k || j >= cols_) return;

    const T factor = -(h.weight * multiply_add(conj(h.head), top, dot));
    if (lane == 0 && has_row(k)) column(j)[k - first_] = multiply_add(h.head, factor, top);
    for_each_row<Lanes>(
        first_below(k) + lane,
        [&](int i) { return multiply_add(column(k)[i], factor, column(j)[i]); },
        [&](int i, T entry) { column(j)[i] = entry; });
  }

  SHOAL_FN void record(int k, const reflection<T>& made) const {
    const lapack_reflection<T> h(made);
    tail_scale(k) = h.tail_scale;
    if (!has_row(k)) return;
    column(k)[k - first_] = T(made.beta);
    all_.tau.of<T>(problem_)(k) = h.tau;
  }

  const qr_in_teams& all_;
  index_t problem_;
  int member_, members_;
  int first_, rows_, cols_, stride_;
  T* room_;
};

template <class T, class Group, class Grid>
SHOAL_FN void qr_in_teams::run(const Group& g, const Grid& grid, index_t problems) const {
  const index_t teams = grid.size / parts();
  if (grid.rank >= teams * parts()) return;
  for (index_t problem = grid.rank / parts(); problem < problems; problem += teams) {
    const team_rows<T> own(*this, problem, grid.rank % parts(), static_cast<T*>(grid.space.data));
    own.load(g);
    // As the columns grow fewer, each gets more lanes.
    int k = 0;
    SHOAL_ROLLED
    for (; a.cols - k > 32; ++k) own.template eliminate<8>(g, grid, k);
    SHOAL_ROLLED
    for (; a.cols - k > 16; ++k) own.template eliminate<16>(g, grid, k);
    SHOAL_ROLLED
    for (; k < a.cols; ++k) own.template eliminate<32>(g, grid, k);
    own.store(g);
  }
}

}  // namespace shoal::detail
