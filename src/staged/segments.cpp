#include "staged/segments.hpp"

#include "shoal/steps/reflectors.hpp"
#include "staged/qr_teams.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {
namespace {

/// With fewer segments, the blocked route's panels leave most of the GPU idle.
constexpr index_t least_blocked_segments = 16;

/// A segment with this many rows for each column leaves a stack that is small beside the matrix.
constexpr index_t least_aspect = 24;

index_t most_thin_segment_rows(index_t cols) { return bound_of(least_aspect * cols, 2048); }

/// 0 where there are no teams.
index_t most_rows_for_teams(const wave& w, const matrices& a) {
  return w.by_vendor ? most_team_rows(w.on.teams_for_qr(w.type, a), a.element_bytes) : 0;
}

/// The rows of a long matrix: a head that leaves room for R, equal segments that start on 16 bytes,
/// and a tail of what is left over. The stack has the head, the top of each segment, and the tail.
class cut {
 public:
  cut(wave& w, const reflectors& q)
      : w_(w),
        tau_(q.tau),
        head_(round_up(q.a.cols, 4)),
        length_((q.a.rows - head_) / tau_.cols / 4 * 4),
        tail_(q.a.rows - head_ - length_ * tau_.cols) {}

  matrices make_stack(index_t cols) const {
    return w_.make(head_ + tau_.rows * tau_.cols + tail_, cols);
  }

  /// Calls `use` with a wave of each problem's segments, and the problem's number.
  template <class Use>
  void for_each_problem(Use use) const {
    const bool suits_blocks = w_.rank_revealer() == nullptr && is_thin(w_.type, tau_.rows) &&
                              tau_.cols >= least_blocked_segments;
    for (index_t problem = 0; problem < w_.count; ++problem) {
      wave each(w_, tau_.cols, w_.by_vendor && !suits_blocks);
      use(each, problem);
    }
  }

  matrices segments(const matrices& m, index_t problem) const { return runs(m, problem, length_); }
  matrices tau(index_t problem) const {
    matrices column = tau_.from_problem(problem).col_range(0, 1);
    column.batch_stride = tau_.col_stride;
    return column;
  }

  void gather(const matrices& m, const matrices& stack, part kept) const {
    copy(m, length_, stack, tau_.rows, kept);
  }
  void scatter(const matrices& stack, const matrices& m) const {
    copy(stack, tau_.rows, m, length_, part::all);
  }

 private:
  /// One problem's runs of that many rows after the head, as a batch.
  matrices runs(const matrices& m, index_t problem, index_t rows) const {
    matrices first = m.from_problem(problem).row_range(head_, rows);
    first.batch_stride = rows * m.row_stride;
    return first;
  }

  void copy(const matrices& from, index_t from_length, const matrices& to, index_t to_length,
            part kept) const {
    w_.copy({.from = from, .to = to.row_range(0, head_)});
    w_.copy({.from = from.rows_from(from.rows - tail_), .to = to.rows_from(to.rows - tail_)});
    for_each_problem([&](wave& each, index_t problem) {
      each.copy({.from = runs(from, problem, from_length),
                 .to = runs(to, problem, to_length).row_range(0, tau_.rows),
                 .kept = kept});
    });
  }

  wave& w_;
  matrices tau_;
  index_t head_, length_, tail_;
};

}  // namespace

bool is_thin(scalar_type type, index_t cols) {
  return most_thin_segment_rows(cols) <= qr_panel<>::most_rows(bytes_of(type));
}

bool is_cut(const wave& w, const matrices& a) {
  const index_t for_teams = most_rows_for_teams(w, a);
  // Two segments can be half as long as that, and the stack of a float problem is in double.
  const bool outgrows_teams = a.rows > for_teams && for_teams >= 4 * least_aspect * a.cols;
  return outgrows_teams || (a.rows > most_whole_rows && is_thin(w.type, a.cols));
}

bool is_cut_to_pivot(const wave& w, const matrices& a) {
  return is_cut(w, a) ||
         (w.by_gpu_vendor() && a.rows > most_whole_rows / 4 && is_thin(w.type, a.cols));
}

reflectors factor_in_segments(wave& w, const matrices& a,
                              const std::function<reflectors(const matrices&)>& factor_stack) {
  const index_t most_rows =
      is_thin(w.type, a.cols) ? most_thin_segment_rows(a.cols) : most_rows_for_teams(w, a);
  const index_t count = lesser(ceil_div(a.rows, most_rows), most_problems_in_flight);
  reflectors q{a, w.make(a.cols, count)};
  const cut rows(w, q);
  rows.for_each_problem([&](wave& each, index_t problem) {
    factor_qr(each, {rows.segments(a, problem), rows.tau(problem)});
  });
  const matrices stack = rows.make_stack(a.cols);
  rows.gather(a, stack, part::upper);
  q.of_stack = std::make_shared<reflectors>(factor_stack(stack));
  w.copy({.from = stack, .to = a.row_range(0, a.cols)});
  return q;
}

void apply_in_segments(wave& w, const reflectors& q, applying how, const matrices& b) {
  wave scope = wave::within(w);
  const cut rows(scope, q);
  const auto apply_to_segments = [&](applying way) {
    rows.for_each_problem([&](wave& each, index_t problem) {
      apply(each, {rows.segments(q.a, problem), rows.tau(problem)}, way, rows.segments(b, problem));
    });
  };
  if (how == applying::adjoint) apply_to_segments(how);
  const matrices stack = rows.make_stack(b.cols);
  rows.gather(b, stack, part::all);
  apply(scope, *q.of_stack, how, stack);
  rows.scatter(stack, b);
  if (how != applying::adjoint) apply_to_segments(applying::q);
}

}  // namespace shoal::detail::staged
