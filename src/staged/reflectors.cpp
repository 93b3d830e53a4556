#include "shoal/steps/reflectors.hpp"

#include <algorithm>

#include "shoal/steps/qr_teams.hpp"
#include "staged/factorisations.hpp"
#include "staged/qr_teams.hpp"
#include "staged/routines.hpp"
#include "staged/segments.hpp"

namespace shoal::detail::staged {
namespace {

/// Applies several reflections at once, as I - V T V^H. The inverse of T is the part of V^H V above
/// the diagonal, with 1 / tau on it, so T itself is never formed.
class block_reflector {
 public:
  block_reflector(const wave& w, const reflectors& q, index_t width, index_t most_cols)
      : w_(wave::within(w)),
        q_(q),
        in_place_(w.count * q.a.rows > small_length(w.type, width) && q.a.rows >= 2 * q.a.cols),
        held_(w_.make(in_place_ ? width : q.a.rows, width)),
        inverse_(w_.make(width, width)),
        coordinates_(
            w_.make(width, std::min(most_cols, std::max(small_length(w.type, width), q.a.cols)))) {}

  /// Reflections [first, first + count), on all the rows of b.
  void apply(index_t first, index_t count, bool adjoint, const matrices& b) {
    if (b.cols == 0) return;
    const matrices tau = q_.tau.row_range(first, count);
    const matrices tails = q_.a.col_range(first, count).rows_from(first);
    const matrices held = held_.block(0, 0, std::min(held_.rows, tails.rows), count);
    const matrices v = in_place_ ? tails : held;
    const triangle inverse{inverse_.block(0, 0, count, count), part::upper};
    if (in_place_) w_.copy({.from = tails, .to = held});
    w_.copy({.from = tails, .to = v.row_range(0, held.rows), .kept = part::lower});
    w_.run(set_reflector_diagonal{v, tau, true});
    w_.multiply(inverse.entries, 1, v.adjoint(), v, 0);
    w_.run(set_reflector_diagonal{inverse.entries, tau, false});

    for (index_t left = 0; left < b.cols; left += coordinates_.cols) {
      const index_t cols = std::min(coordinates_.cols, b.cols - left);
      const matrices columns = b.col_range(left, cols).rows_from(first);
      const matrices coordinates = coordinates_.block(0, 0, count, cols);
      w_.multiply(coordinates, 1, v.adjoint(), columns, 0);
      solve_in_place(w_, adjoint ? inverse.adjoint() : inverse, coordinates);
      w_.multiply(columns, -1, v, coordinates, 1);
    }
    if (in_place_) w_.copy({.from = held, .to = tails.row_range(0, held.rows)});
  }

 private:
  wave w_;
  reflectors q_;
  /// A copy of V can be a large part of a tall matrix. Then V stays where it is, and only its top
  /// is put aside to make room for the zeros and ones.
  bool in_place_;
  matrices held_, inverse_, coordinates_;
};

/// LAPACK counts its work space, a block of rows, in 32 bits.
bool vendor_can_count(const matrices& a) { return a.cols < index_t{1} << 23; }

/// While a GPU has warps to spare, the launches of the blocks cost more than their products save,
/// unless long vectors lie across the memory. Beside LAPACK the blocks are always quicker.
bool is_quicker_in_turn(const wave& w, const reflectors& q, const matrices& b) {
  constexpr index_t short_rows = 256;
  const index_t most = q.a.by_rows ? short_rows : apply_reflections<>::most_rows(b.element_bytes);
  return w.rank_revealer() == nullptr && b.rows <= most &&
         w.count * b.cols * std::max(b.rows, short_rows) <= 4096 * short_rows;
}

reflectors with_room_for_tau(wave& w, const matrices& a) {
  return {a, w.make(std::min(a.rows, a.cols), 1)};
}

/// On the GPU a panel stays in registers if `rows` allow. Those are the whole matrix's, so that all
/// its panels take one kernel.
void factor_panel(wave& w, const qr_panel<>& work, index_t rows) {
  constexpr index_t rows_each = 8;
  const index_t bound = bound_of(rows, rows_each * warp_size);
  w.run(work, {static_cast<int>(bound / rows_each),
               {rows <= qr_panel<>::most_rows(bytes_of(w.type)) ? bound : 0}});
}

/// Each block of `width` columns updates all that follow it. `try_panel` factors some columns, or
/// returns false to have them halved.
void factor_in_blocks(wave& w, const reflectors& q, index_t width,
                      const std::function<bool(const reflectors&)>& try_panel) {
  block_reflector block(w, q, std::min(width, q.tau.rows), q.a.cols);
  const std::function<void(index_t, index_t)> factor = [&](index_t first, index_t count) {
    if (try_panel({q.a.col_range(first, count).rows_from(first), q.tau.row_range(first, count)}))
      return;
    const index_t half = bound_of(count, 2) / 2;
    factor(first, half);
    block.apply(first, half, true, q.a.col_range(first + half, count - half));
    factor(first + half, count - half);
  };
  for (index_t first = 0; first < q.tau.rows; first += width) {
    const index_t count = std::min(width, q.tau.rows - first);
    factor(first, count);
    block.apply(first, count, true, q.a.cols_from(first + count));
  }
}

/// The engine still takes the panels that are short enough for it to be quicker.
void factor_in_teams(wave& w, const reflectors& q, team_plan plan) {
  wave scope = wave::within(w);
  const matrices posts = scope.make(plan.members + 1, 2 * plan.width);
  auto* const arrivals = scope.make_list<unsigned long long>();
  const index_t width = std::max(plan.width, reflector_width(true, q.tau.rows));
  factor_in_blocks(scope, q, width, [&](const reflectors& panel) {
    if (w.on.teams_for_qr(w.type, panel.a).blocks == 0) {
      w.on.factor_qr(w.each(), panel.a, panel.tau);
      return true;
    }
    if (panel.a.cols > plan.width) return false;
    w.run(qr_in_teams{panel.a, panel.tau, posts, arrivals});
    return true;
  });
}

}  // namespace

reflectors factor_qr(wave& w, const matrices& a) {
  if (is_cut(w, a))
    return factor_in_segments(w, a, [&](const matrices& stack) { return factor_qr(w, stack); });
  reflectors q = with_room_for_tau(w, a);
  factor_qr(w, q);
  return q;
}

void factor_qr(wave& w, const reflectors& q) {
  if (w.by_vendor) {
    const auto plan = plan_teams(w.on.teams_for_qr(w.type, q.a), q.a, w.count);
    if (plan) return factor_in_teams(w, q, *plan);
    if (vendor_can_count(q.a)) return w.on.factor_qr(w.each(), q.a, q.tau);
  }
  factor_in_blocks(w, q, qr_panel<>::width, [&](const reflectors& panel) {
    factor_panel(w, {panel.a, panel.tau}, q.a.rows);
    return true;
  });
}

bool vendor_pivots_columns(const wave& w) {
  return w.rank_revealer() != nullptr && vendor_can_count(w.a) && !is_cut(w, w.a);
}

reflectors factor_pivoted_qr(wave& w, const matrices& a, const exponents& scales) {
  if (is_cut_to_pivot(w, a)) {
    return factor_in_segments(
        w, a, [&](const matrices& stack) { return factor_pivoted_qr(w, stack, scales); });
  }
  reflectors q = with_room_for_tau(w, a);
  const matrices permutation = w.make_zeros(sizeof(int), a.cols, 1);
  rank_revealing_engine* const vendor = vendor_pivots_columns(w) ? w.rank_revealer() : nullptr;
  if (vendor != nullptr) {
    vendor->factor_pivoted_qr(w.each(), a, q.tau, permutation);
  } else {
    const matrices squares = w.column_sums({.from = a});
    for (index_t k = 0; k < q.tau.rows; ++k) {
      w.run(take_longest_column{a, q.tau, permutation, squares, scales, k});
      w.run(reflect_columns{a.cols_from(k).rows_from(k), q.tau.rows_from(k), squares.cols_from(k)});
    }
  }
  w.run_untyped(copy_indices{permutation, w.indices, vendor != nullptr ? 1 : 0});
  return q;
}

index_t reflector_width(bool by_vendor, index_t reflections) {
  if (by_vendor && reflections > 256) return reflections > 4096 ? 256 : 128;
  return std::min(qr_panel<>::width, reflections);
}

void apply(wave& w, const reflectors& q, applying how, const matrices& b) {
  if (q.of_stack != nullptr) return apply_in_segments(w, q, how, b);
  if (how != applying::adjoint && is_quicker_in_turn(w, q, b))
    return w.run(apply_reflections<>{q.a, q.tau, b}, {warp_size, {bound_of(b.rows, 64)}});
  const index_t total = q.tau.rows;
  const index_t width = reflector_width(w.by_vendor, total);
  block_reflector block(w, q, width, b.cols);
  const index_t blocks = ceil_div(total, width);
  for (index_t i = 0; i < blocks; ++i) {
    const index_t first = width * (how == applying::adjoint ? i : blocks - 1 - i);
    // A block leaves the identity's earlier columns as they are.
    block.apply(first, std::min(width, total - first), how == applying::adjoint,
                how == applying::q_to_identity ? b.cols_from(first) : b);
  }
}

}  // namespace shoal::detail::staged
