// Solves with the factors of a large matrix. As many right-hand sides as fit stay on the device,
// while strips of the factor pass them, forwards and then backwards.
#include <algorithm>

#include "streaming/schedules.hpp"
#include "streaming/tiles.hpp"

namespace shoal::detail::streaming {
namespace {

bool is_lu(const tiled_substitution& work) { return work.what == routine::lu_solve; }

bool by_rows(const tiled_substitution& work) {
  return strips_by_rows(work.factor, work.type, is_lu(work));
}

struct widths {
  index_t strip, sides;
};

memory_plan memory_for(const device& on, const tiled_substitution& work, widths w) {
  const index_t strip = tile_bytes(work.type, work.x.rows, w.strip);
  const index_t sides = tile_bytes(work.type, work.x.rows, w.sides);
  return {2 * strip + sides, on.blas_bytes(),
          std::max(by_rows(work) == work.factor.by_rows ? 0 : on.turning_bytes(strip),
                   work.b.by_rows || work.x.by_rows ? on.turning_bytes(sides) : 0)};
}

widths fit(const request& call, const tiled_substitution& work) {
  const budget limit(call);
  const index_t unit = call.on.tile_unit();
  const index_t k = work.x.cols;
  const auto fits = [&](widths w) { return limit.holds(memory_for(call.on, work, w)); };
  limit.require(memory_for(call.on, work, {std::min(unit, work.x.rows), 1}));
  // The factor crosses the bus once for each group of sides, so those have the first claim.
  const index_t strip =
      longest(std::min(widest_strip(work.x.rows, unit), work.x.rows), unit, [&](index_t width) {
        return fits({width, std::min(k, 4 * width)});
      });
  const index_t most_sides = std::min<index_t>(k, index_t{1} << 24);
  const index_t sides = longest(most_sides, 1, [&](index_t count) { return fits({strip, count}); });
  return {strip, balanced(k, sides, 1)};
}

class substitution_schedule {
 public:
  substitution_schedule(const request& call, const tiled_substitution& work, widths w)
      : work_(work),
        widths_(w),
        n_(work.x.rows),
        pipe_(call, memory_for(call.on, work, w), 2.0 * n_ * work.x.cols, work.type),
        sides_memory_(pipe_.take(tile_bytes(work.type, n_, w.sides))),
        strips_(pipe_, tile_bytes(work.type, n_, w.strip)) {}

  void run() {
    for (index_t j = 0; j < work_.x.cols; j += widths_.sides) {
      const index_t count = std::min(widths_.sides, work_.x.cols - j);
      const matrices b = work_.b.col_range(j, count);
      const matrices x = work_.x.col_range(j, count);
      const matrices sides = pipe_.tile_at(sides_memory_, n_, count);
      if (is_lu(work_)) permute(b, x);
      pipe_.upload(is_lu(work_) ? x : b, sides);
      for (index_t k = 0; k < n_; k += widths_.strip) forwards(k, sides);
      for (index_t k = n_ - 1 - (n_ - 1) % widths_.strip; k >= 0; k -= widths_.strip) {
        is_lu(work_) ? backwards_by_u(k, sides) : backwards_by_adjoint(k, sides);
      }
      pipe_.compute(sides, {}, 0, [sides, &pipe = pipe_](staged::wave& w) {
        w.check({.from = sides, .to = sides});
        pipe.require_sound(w);
      });
      pipe_.download(sides, x);
    }
    pipe_.finish();
  }

 private:
  void permute(const matrices& b, const matrices& x) {
    const any_batch from = pipe_.erased(b);
    const any_batch to = pipe_.erased(x);
    pipe_.on_host(touches().reading(from).writing(to), [=, pivots = work_.pivots] {
      if (from.data != to.data) copy_on_host(from, to);
      interchange_rows(to.type, x, pivots, 0);
    });
  }

  index_t width_at(index_t k) const { return std::min(widths_.strip, n_ - k); }

  matrices fetch(index_t k, index_t top, index_t bottom) {
    return strips_.fetch(work_.factor.block(top, k, bottom - top, width_at(k)), by_rows(work_));
  }

  /// Each entry of the factor is looked at, since an Inf may leave no trace in the solution.
  void with_strip(const matrices& strip, part read, const matrices& b,
                  const std::function<void(staged::wave&)>& steps) {
    pipe_.compute(b, {strip}, static_cast<double>(strip.cols) * b.cols,
                  [=, &pipe = pipe_](staged::wave& w) {
                    w.check({.from = strip, .to = strip, .kept = read});
                    steps(w);
                    pipe.require_sound(w);
                  });
  }

  void forwards(index_t k, const matrices& sides) {
    const matrices l = fetch(k, k, n_);
    const matrices b = sides.rows_from(k);
    with_strip(l, part::lower, b,
               [=, unit = is_lu(work_)](staged::wave& w) { eliminate(w, l, unit, b); });
  }

  void backwards_by_u(index_t k, const matrices& sides) {
    const matrices u = fetch(k, 0, k + width_at(k));
    const matrices b = sides.row_range(0, u.rows);
    with_strip(u, part::all, b, [=](staged::wave& w) {
      solve_in_place(w, {u.rows_from(k), part::upper}, b.rows_from(k));
      w.multiply(b.row_range(0, k), -1, u.row_range(0, k), b.rows_from(k), 1);
    });
  }

  /// The forward sweep has looked at these entries.
  void backwards_by_adjoint(index_t k, const matrices& sides) {
    const matrices l = fetch(k, k, n_);
    const matrices b = sides.rows_from(k);
    pipe_.compute(b, {l}, static_cast<double>(l.cols) * b.cols, [=](staged::wave& w) {
      const matrices solved = b.row_range(0, l.cols);
      if (l.rows > l.cols)
        w.multiply(solved, -1, l.rows_from(l.cols).adjoint(), b.rows_from(l.cols), 1);
      solve_in_place(w, staged::triangle{l.row_range(0, l.cols), part::lower}.adjoint(), solved);
    });
  }

  const tiled_substitution& work_;
  widths widths_;
  index_t n_;
  tile_pipeline pipe_;
  void* sides_memory_;
  tile_ring strips_;
};

status substitute(const request& call, const tiled_substitution& work) {
  const widths chosen = fit(call, work);
  const auto is_row = [&](int pivot) { return pivot >= 0 && pivot < work.x.rows; };
  const bool sound_pivots = std::ranges::all_of(work.pivots, is_row);
  if (!sound_pivots || has_zero_on_diagonal(work.type, work.factor)) {
    report(call.how, 0);
    if (!sound_pivots) return status::invalid_argument;
    const bool finite =
        is_all_finite(work.type, work.b, part::all) &&
        is_all_finite(work.type, work.factor, is_lu(work) ? part::all : part::lower);
    return finite ? status::singular : status::not_finite;
  }
  try {
    substitution_schedule(call, work, chosen).run();
    return status::ok;
  } catch (const breakdown&) {
    return status::not_finite;
  }
}

}  // namespace

status run(const request& call, const tiled_substitution& work) {
  const status outcome = substitute(call, work);
  if (outcome != status::ok) fill_with_nan(work.type, work.x);
  return outcome;
}

}  // namespace shoal::detail::streaming
