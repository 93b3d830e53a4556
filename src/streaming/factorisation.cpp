// Cholesky and LU by panels, each as many strips of columns as the budget holds. A panel is
// uploaded, updated by every strip to its left as those stream past, and then factored strip by
// strip. So each entry is written once, and a strip leaves while the rest are still at work.
//
// LU leaves each strip of l in the order that its rows had when it was factored, which is the
// order in which later panels need it. The host makes the later interchanges at the end.
#include <algorithm>
#include <numeric>
#include <vector>

#include "shoal/steps/elimination.hpp"
#include "streaming/schedules.hpp"
#include "streaming/tiles.hpp"

namespace shoal::detail::streaming {
namespace {

struct strip_plan {
  index_t width;
  index_t panel_bytes, source_bytes;
  memory_plan memory;
};

/// The strip of the factor that starts at the diagonal entry `first`, from row `top` down.
struct strip {
  index_t first, top;
  matrices tile;

  matrices from_diagonal() const { return tile.rows_from(first - top); }
};

bool is_lu(const tiled_factorisation& work) { return work.what == routine::lu_factor; }

/// The whole matrix if it fits, else the largest panel that does, else the least that would work.
strip_plan plan_strips(const request& call, const tiled_factorisation& work, const budget& limit,
                       index_t width) {
  const index_t n = work.a.rows;
  const index_t tallest = tile_bytes(work.type, n, width);
  index_t all_strips = 0;
  index_t factor_bytes = 0;
  for (index_t j = 0; j < n; j += width) {
    const index_t cols = std::min(width, n - j);
    all_strips += tile_bytes(work.type, is_lu(work) ? n : n - j, cols);
    factor_bytes = std::max(
        factor_bytes, call.on.factor_bytes(work.what, work.type, is_lu(work) ? n - j : cols, cols));
  }
  const bool turns = work.a.by_rows || work.factor.by_rows;
  const auto with = [&](index_t panel_bytes, index_t source_bytes) {
    const index_t pivot_bytes = is_lu(work) ? tile_bytes(scalar_type::i32, n, 1) : 0;
    return strip_plan{
        width,
        panel_bytes,
        source_bytes,
        {panel_bytes + 2 * source_bytes + pivot_bytes, call.on.blas_bytes() + factor_bytes,
         turns ? call.on.turning_bytes(tallest) : 0}};
  };
  const strip_plan resident = with(all_strips, 0);
  if (limit.holds(resident.memory) || all_strips <= 3 * tallest) return resident;
  return with(std::max(tallest, limit.bytes() - with(0, tallest).memory.total()), tallest);
}

/// Wide strips make efficient products, but the two that stream take memory from the panel.
strip_plan fit_strips(const request& call, const tiled_factorisation& work) {
  constexpr index_t enough_strips = 6;
  const budget limit(call);
  const index_t unit = call.on.tile_unit();
  std::vector<strip_plan> plans;
  for (index_t width = widest_strip(work.a.rows, unit); width >= unit; width /= 2) {
    const strip_plan plan = plan_strips(call, work, limit, std::min(width, work.a.rows));
    const bool roomy = plan.panel_bytes >= enough_strips * plan.source_bytes;
    if (limit.holds(plan.memory) && (roomy || width == unit)) return plan;
    plans.push_back(plan);
  }
  // The vendor's workspace need not shrink with the width.
  const strip_plan least =
      std::ranges::min(plans, {}, [](const strip_plan& plan) { return plan.memory.total(); });
  limit.require(least.memory);
  return least;
}

class panel_schedule {
 public:
  panel_schedule(const request& call, const tiled_factorisation& work, const strip_plan& plan)
      : work_(work),
        plan_(plan),
        n_(work.a.rows),
        pipe_(call, plan.memory, static_cast<double>(n_) * n_ * n_ / (is_lu(work) ? 3 : 6),
              work.type),
        panel_memory_(static_cast<std::byte*>(pipe_.take(plan.panel_bytes))),
        sources_(pipe_, plan.source_bytes),
        pivots_{
            pipe_.take(is_lu(work) ? n_ * index_t{sizeof(int)} : 0), sizeof(int), n_, 1, 0, 1, n_} {
  }

  void run() {
    const bool by_rows = strips_by_rows(work_.factor, work_.type, is_lu(work_));
    for (index_t first = 0; first < n_;) {
      const std::vector<strip> panel = upload_panel(first);
      for (index_t k = 0; k < first; k += plan_.width) {
        const index_t top = is_lu(work_) ? k : first;
        const matrices l = work_.factor.block(top, k, n_ - top, plan_.width);
        update(panel, {k, top, sources_.fetch(l, by_rows)});
      }
      for (std::span<const strip> rest = panel; !rest.empty(); rest = rest.subspan(1)) {
        const strip& s = rest.front();
        is_lu(work_) ? factor_by_lu(s) : factor_by_cholesky(s);
        pipe_.download(s.tile, work_.factor.block(s.top, s.first, s.tile.rows, s.tile.cols));
        update(rest.subspan(1), s);
        first += s.tile.cols;
      }
    }
    if (is_lu(work_)) order_rows();
    pipe_.finish();
  }

 private:
  /// LU's strips have one height, and a width that leaves no gap between them.
  std::vector<strip> upload_panel(index_t first) {
    std::vector<strip> panel;
    for (index_t j = first, used = 0; j < n_; j += plan_.width) {
      const index_t top = is_lu(work_) ? 0 : j;
      const matrices a = work_.a.block(top, j, n_ - top, std::min(plan_.width, n_ - j));
      const index_t bytes =
          is_lu(work_) ? a.rows * a.cols * a.element_bytes : tile_bytes(work_.type, a.rows, a.cols);
      if (used + bytes > plan_.panel_bytes) break;
      panel.push_back({j, top, pipe_.tile_at(panel_memory_ + used, a.rows, a.cols)});
      pipe_.upload(a, panel.back().tile);
      used += bytes;
    }
    return panel;
  }

  /// Takes a finished strip out of some that follow it.
  void update(std::span<const strip> later, const strip& source) {
    if (later.empty()) return;
    if (is_lu(work_)) return update_by_lu(later, source);
    for (const strip& s : later) {
      const matrices l = source.tile.rows_from(s.first - source.top);
      pipe_.compute(s.tile, {l}, cost_of(l, s.tile.cols), [c = s.tile, l](staged::wave& w) {
        w.multiply(c, -1, l, l.row_range(0, c.cols).adjoint(), 1);
      });
    }
  }

  /// All columns at once, since interchanges take the same time for few as for many.
  void update_by_lu(std::span<const strip> later, const strip& source) {
    const index_t cols = later.back().first + later.back().tile.cols - later.front().first;
    const matrices c = pipe_.tile_at(later.front().tile.data, n_, cols).rows_from(source.first);
    const matrices l = source.from_diagonal();
    const matrices pivots = pivots_.rows_from(source.first);
    pipe_.compute(c, {l}, cost_of(l, cols), [=](staged::wave& w) {
      w.run(swap_rows{c, pivots, 0, l.cols, 0});
      eliminate(w, l, true, c);
    });
  }

  void factor_by_cholesky(const strip& s) {
    const matrices a = s.tile;
    pipe_.compute(a, {}, cost_of(a, a.cols) / 2, [a, &pipe = pipe_](staged::wave& w) {
      const copy_entries clean{
          .from = a, .to = a, .kept = part::lower, .middle = copy_entries::diagonal::real};
      const matrices top = a.row_range(0, a.cols);
      w.take_in(clean);
      factor_cholesky(w, top);
      solve_in_place(w, {top.conjugate(), part::lower}, a.rows_from(a.cols).transposed());
      w.take_in(clean);
      pipe.require_sound(w);
    });
    const matrices above = work_.factor.block(0, s.first, s.first, a.cols);
    pipe_.on_host(touches().writing(pipe_.erased(above)),
                  [above, type = work_.type] { fill_with_zeros(type, above); });
  }

  /// Its pivots count from its diagonal. They are followed by as many that mean nothing as it has
  /// rows to spare, which the next strip overwrites.
  void factor_by_lu(const strip& s) {
    const matrices pivots = pivots_.rows_from(s.first);
    const auto steps = [s, pivots, &pipe = pipe_](staged::wave& w) {
      const matrices a = s.from_diagonal();
      w.take_in({.from = s.tile, .to = s.tile});
      w.run_untyped(copy_indices{factor_lu(w, a), pivots});
      w.check({.from = a, .to = a});
      pipe.require_sound(w);
    };
    pipe_.compute(s.tile, {}, cost_of(s.from_diagonal(), s.tile.cols) / 2, steps,
                  touches().writing(batch_of(pivots, scalar_type::i32)));
  }

  void order_rows() {
    const std::span<int> pivots = work_.pivots;
    const any_batch list{pivots.data(), scalar_type::i32, 1, n_, 1, 0, 1, n_};
    pipe_.pipeline::download(batch_of(pivots_, scalar_type::i32), list);
    pipe_.on_host(touches().writing(list), [pivots, width = plan_.width] {
      for (index_t k = 0; k < std::ssize(pivots); ++k) pivots[k] += static_cast<int>(k - k % width);
    });
    for (index_t next = plan_.width; next < n_; next += plan_.width) {
      const matrices l = work_.factor.col_range(next - plan_.width, plan_.width);
      pipe_.on_host(touches().writing(pipe_.erased(l)),
                    [=, type = work_.type] { interchange_rows(type, l, pivots, next); });
    }
  }

  /// The multiply-adds of updating `cols` columns, but for those of the triangles.
  static double cost_of(const matrices& l, index_t cols) {
    return (static_cast<double>(l.rows) - static_cast<double>(l.cols) / 2) * l.cols * cols;
  }

  const tiled_factorisation& work_;
  strip_plan plan_;
  index_t n_;
  tile_pipeline pipe_;
  std::byte* panel_memory_;
  tile_ring sources_;
  matrices pivots_;
};

}  // namespace

status run(const request& call, const tiled_factorisation& work) {
  try {
    panel_schedule(call, work, fit_strips(call, work)).run();
    return status::ok;
  } catch (const breakdown& failure) {
    // A strip is downloaded only if it is finite, so a has any Inf or NaN that it began with.
    const bool finite = is_all_finite(work.type, work.a, is_lu(work) ? part::all : part::lower);
    fill_with_nan(work.type, work.factor);
    std::iota(work.pivots.begin(), work.pivots.end(), 0);
    if (!finite) return status::not_finite;
    return is_lu(work) ? failure.found : status::not_positive_definite;
  }
}

}  // namespace shoal::detail::streaming
