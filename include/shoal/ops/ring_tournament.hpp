// The tournament in registers.
#pragma once

#include "shoal/ops/tournament.hpp"

namespace shoal::detail {

/// The teams that hold n columns in registers: one for each pair, as far as a warp has them.
SHOAL_FN constexpr int ring_teams(int lanes, index_t n) {
  int teams = 1;
  while (2 * teams < n && teams < lesser(lanes, warp_size)) teams *= 2;
  return teams;
}

/// The columns stand in a line, two or more to a team, and meet their left and right
/// neighbours in turn, changing places as they do. So a round moves only one column of each team,
/// and a sweep reverses the line. In a block every warp does the same work.
template <class T, class Group, index_t MostRows, index_t MostCols>
class ring_tournament {
  static constexpr int lanes = lesser(Group::size, warp_size);
  static constexpr int teams = ring_teams(lanes, MostCols);
  static constexpr int height = lanes / teams;
  static constexpr int held = 2 * greater<int>(ceil_div(MostCols, 2 * teams), 1);
  /// A single team takes a few columns pair by pair, which wastes no round on a spare one.
  static constexpr bool stands_still = teams == 1 && MostCols <= 4;

  struct column {
    static SHOAL_FN constexpr int top() { return ceil_div(MostRows, height); }
    static SHOAL_FN constexpr int all() { return top() + ceil_div(MostCols, height); }
    SHOAL_FN T& operator[](int s) { return values[s]; }
    SHOAL_FN real_t<T>& key() { return kept_key; }

    T values[greater<index_t>(ceil_div(MostRows, height) + ceil_div(MostCols, height), 1)] = {};
    real_t<T> kept_key{0};
  };
  static_assert(held * column::all() <= 1024,
                "shoal: too large for registers; use more lanes or pass a shoal::workspace");

 public:
  SHOAL_FN ring_tournament(const Group& g, int /*m*/, int n, in_registers /*space*/)
      : group(g),
        n_(n),
        p_(g.rank() % height),
        q_(g.rank() % lanes / height),
        used_(teams == 1 ? 1 : (n + held - 1) / held) {}

  SHOAL_FN int row(int slot) const { return slot * height + p_; }
  SHOAL_FN bool stores() const { return group.stores() && group.rank() < lanes; }
  template <class V>
  SHOAL_FN V sum(V value) const {
    return group.template sum<height>(value);
  }

  template <class Visit>
  SHOAL_FN void for_each(Visit visit) {
    SHOAL_UNROLL
    for (int c = 0; c < (stands_still ? MostCols : held); ++c) visit(columns_[c], number(q_, c));
  }

  template <class Meet>
  SHOAL_FN void sweep(Meet meet) {
    if constexpr (stands_still) {
      SHOAL_UNROLL
      for (int i = 0; i < MostCols; ++i) {
        SHOAL_UNROLL
        for (int j = i + 1; j < MostCols; ++j) {
          rotate(columns_[i], columns_[j], meet(columns_[i], columns_[j], true));
        }
      }
    } else {
      SHOAL_ROLLED
      for (int round = 0; round < used_ * held; round += 2) {
        play(meet, false);
        shift<1>();
        // The two ends of the line are now in the last team's hands.
        play(meet, q_ == used_ - 1);
        shift<-1>();
      }
      reversed_ = !reversed_;
    }
  }

  SHOAL_FN ordinal_t<T> place(column& mine, int j) {
    ordinal_t<T> before(0);
    SHOAL_ROLLED
    for (int q = 0; q < used_; ++q) {
      SHOAL_UNROLL
      for (int c = 0; c < (stands_still ? MostCols : held); ++c) {
        const real_t<T> key = from_team(columns_[c].key(), q);
        if (number(q, c) < n_) before += comes_before(key, number(q, c), mine.key(), j);
      }
    }
    return before;
  }

  Group group;

 private:
  SHOAL_FN int number(int q, int c) const {
    return reversed_ && q < used_ ? (used_ - q) * held - 1 - c : q * held + c;
  }

  template <class V>
  SHOAL_FN V from_team(V value, [[maybe_unused]] int q) const {
    if constexpr (teams == 1) {
      return value;
    } else {
      return group.template broadcast<lanes>(value, q * height + p_);
    }
  }

  /// Rotates each pair and exchanges its columns, but for a last pair that rests.
  template <class Meet>
  SHOAL_FN void play(Meet& meet, bool last_rests) {
    SHOAL_UNROLL
    for (int c = 0; c < held; c += 2) {
      column& x = columns_[c];
      column& y = columns_[c + 1];
      const bool rests = last_rests && c == held - 2;
      const rotation<T> turn = meet(x, y, !rests);
      const real_t<T> crossed = rests ? real_t<T>(0) : turn.cosine;
      const T x_kept = select(rests, T(1), turn.sine);
      const T y_kept = select(rests, T(1), -conj(turn.sine));
      SHOAL_UNROLL
      for (int s = 0; s < column::all(); ++s) {
        const T new_x = multiply_add(x_kept, x[s], y[s] * crossed);
        y[s] = multiply_add(y_kept, y[s], x[s] * crossed);
        x[s] = new_x;
      }
    }
  }

  /// Each pair takes the first column of the pair Way places on, round the ring.
  template <int Way>
  SHOAL_FN void shift() {
    const int next = q_ + Way < 0 ? used_ - 1 : q_ + Way == used_ ? 0 : q_ + Way;
    const int source = q_ < used_ ? next : q_;
    constexpr int leaving = Way > 0 ? 0 : held - 2;
    SHOAL_UNROLL
    for (int s = 0; s < column::all(); ++s) {
      const T arriving = from_team(columns_[leaving][s], source);
      SHOAL_UNROLL
      for (int c = 0; c < held - 2; c += 2) {
        columns_[leaving + Way * c][s] = columns_[leaving + Way * (c + 2)][s];
      }
      columns_[held - 2 - leaving][s] = arriving;
    }
  }

  int n_, p_, q_;
  int used_;  ///< The teams that hold the line.
  bool reversed_ = false;
  column columns_[held];
};

}  // namespace shoal::detail
