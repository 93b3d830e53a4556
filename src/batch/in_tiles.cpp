#include "batch/in_tiles.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/memory.hpp"
#include "staged/passes.hpp"
#include "streaming/budget.hpp"
#include "streaming/host_matrix.hpp"

namespace shoal::detail::in_tiles {
namespace {

using staged::transpose_of;
using streaming::fill_with_nan;
using streaming::is_all_finite;
using streaming::matrix_of;
using streaming::problems_of;

/// Solves for one b and x, with a factor that it knows of.
using substitution = std::function<status(const options&, const any_batch&, const any_batch&)>;

/// For the work from `begin` to `end`, of a `whole` that `how` reports on.
options part_of(const options& how, double begin, double end, double whole) {
  if (!how.progress) return how;
  return {how.where, how.memory, [=, &how](double done) {
            return how.progress(done < 1 ? (begin + done * (end - begin)) / whole : end / whole);
          }};
}

any_batch problem(const any_batch& v, index_t p) { return problems_of(v, p, 1); }

int& pivot_of(const any_batch& pivots, index_t p, index_t step) {
  return static_cast<int*>(pivots.data)[p * pivots.batch_stride + step * pivots.row_stride];
}

/// The matrices of a batch next to each other as one matrix, if one stride steps along its rows.
std::optional<any_batch> side_by_side(const any_batch& v) {
  const index_t step = v.cols == 1 ? v.batch_stride : v.col_stride;
  if (v.count < 2 || v.batch_stride != v.cols * step) return std::nullopt;
  return any_batch{v.data, v.type, 1, v.rows, v.count * v.cols, 0, v.row_stride, step};
}

/// Calls `body(how, first, count)` on the whole batch if its problems share a matrix, else on each.
template <class Body>
void for_each_matrix(const options& how, index_t count, bool is_shared, Body body) {
  const index_t step = is_shared ? count : 1;
  for (index_t p = 0; p < count; p += step) body(part_of(how, p, p + step, count), p, step);
}

/// Problems that share a factor. If they fail together they go again one by one, so that a bad
/// right-hand side leaves its neighbours alone.
void substitute(const options& how, any_batch b, const any_batch& x, std::span<status> statuses,
                const substitution& with_factor) {
  const auto all_x = side_by_side(x);
  const bool together = all_x && side_by_side(b);
  std::shared_ptr<void> kept;
  if (together && b.data == x.data) {
    // A failure would overwrite b.
    const index_t size = b.rows * b.cols;
    kept = host::allocate_lines(b.count * size * bytes_of(b.type));
    b = {kept.get(), b.type, b.count, b.rows, b.cols, size, 1, b.rows};
    streaming::copy_on_host(x, b);
  }
  // The rare second attempt gets what is left of the progress.
  const double attempt = together ? 0.99 : 0;
  const bool solved =
      together && with_factor(part_of(how, 0, attempt, 1), *side_by_side(b), *all_x) == status::ok;
  const options rest = part_of(how, attempt, 1, 1);
  if (solved) {
    std::ranges::fill(statuses, status::ok);
    return streaming::report(rest, 1);
  }
  for (index_t p = 0; p < x.count; ++p) {
    statuses[p] = with_factor(part_of(rest, p, p + 1, x.count), problem(b, p), problem(x, p));
  }
}

substitution by_cholesky(const any_batch& l) {
  return [l](const options& how, const any_batch& b, const any_batch& x) {
    return tiled_cholesky_solve(how, l, b, x);
  };
}

substitution by_lu(const any_batch& lu, std::span<const int> pivots) {
  return [lu, pivots](const options& how, const any_batch& b, const any_batch& x) {
    return tiled_lu_solve(how, lu, pivots, b, x);
  };
}

}  // namespace

void or_in_chunks(const options& how, std::span<const streamed> operands, const chunk_body& body,
                  index_t lone_bytes, const std::function<void()>& tiled) {
  using out_of_core::budget_too_small;
  const index_t count = operands[0].view.count;
  double bytes = 0;
  for (const auto& [view, use] : operands) {
    bytes += static_cast<double>(view.rows) * view.cols * bytes_of(view.type);
  }
  if (count == 1 && bytes >= static_cast<double>(lone_bytes)) return tiled();
  // On the GPU tiles need less workspace, so a small budget would otherwise send a million tiny
  // problems one at a time.
  const bool suits_tiles = !how.where.on_gpu() || count <= 16 || bytes >= 1 << 20;
  bool has_results = false;
  try {
    stream_batch(how, operands, [&](executor where, std::span<const any_batch> chunks) {
      body(where, chunks);
      has_results = true;
    });
  } catch (const budget_too_small& for_chunks) {
    // Results may have replaced their inputs, so the work cannot begin again.
    if (has_results || !suits_tiles) throw;
    try {
      tiled();
    } catch (const budget_too_small& for_tiles) {
      if (for_tiles.least_memory() < for_chunks.least_memory()) throw;
      throw budget_too_small(for_chunks);
    }
  }
}

void matmul(const options& how, const product_batch& a, const product_batch& b, const any_batch& c,
            complex<double> alpha, complex<double> beta) {
  const auto multiply = [&](const options& part, const any_batch& left, const any_batch& right,
                            const any_batch& result) {
    tiled_matmul(part, {left, a.is_conjugated}, {right, b.is_conjugated}, result, alpha, beta);
  };
  if (const auto all_b = side_by_side(b.view), all_c = side_by_side(c);
      a.view.batch_stride == 0 && all_b && all_c) {
    return multiply(how, problem(a.view, 0), *all_b, *all_c);
  }
  if (const auto all_a = side_by_side(transpose_of(a.view)), all_c = side_by_side(transpose_of(c));
      b.view.batch_stride == 0 && all_a && all_c) {
    return multiply(how, transpose_of(*all_a), problem(b.view, 0), transpose_of(*all_c));
  }
  for (index_t p = 0; p < c.count; ++p) {
    multiply(part_of(how, p, p + 1, c.count), problem(a.view, p), problem(b.view, p),
             problem(c, p));
  }
}

void cholesky(const options& how, const any_batch& a, const any_batch& l,
              std::span<status> statuses) {
  for (index_t p = 0; p < a.count; ++p) {
    statuses[p] = tiled_cholesky(part_of(how, p, p + 1, a.count), problem(a, p), problem(l, p));
  }
}

void lu_factor(const options& how, const any_batch& a, const any_batch& lu, const any_batch& pivots,
               std::span<status> statuses) {
  std::vector<int> list(a.rows);
  for (index_t p = 0; p < a.count; ++p) {
    statuses[p] =
        tiled_lu_factor(part_of(how, p, p + 1, a.count), problem(a, p), problem(lu, p), list);
    for (index_t k = 0; k < a.rows; ++k) pivot_of(pivots, p, k) = list[k];
  }
}

void cholesky_solve(const options& how, const any_batch& l, const any_batch& b, const any_batch& x,
                    std::span<status> statuses) {
  for_each_matrix(how, x.count, l.batch_stride == 0,
                  [&](const options& part, index_t p, index_t count) {
                    substitute(part, problems_of(b, p, count), problems_of(x, p, count),
                               statuses.subspan(p, count), by_cholesky(problem(l, p)));
                  });
}

void lu_solve(const options& how, const any_batch& lu, const any_batch& pivots, const any_batch& b,
              const any_batch& x, std::span<status> statuses) {
  const bool is_shared = lu.batch_stride == 0 && pivots.batch_stride == 0;
  std::vector<int> list(lu.rows);
  for_each_matrix(how, x.count, is_shared, [&](const options& part, index_t p, index_t count) {
    for (index_t k = 0; k < lu.rows; ++k) list[k] = pivot_of(pivots, p, k);
    substitute(part, problems_of(b, p, count), problems_of(x, p, count), statuses.subspan(p, count),
               by_lu(problem(lu, p), list));
  });
}

void solve(const options& how, routine solver, const any_batch& a, const any_batch& b,
           const any_batch& x, std::span<status> statuses, const factor_space& space) {
  const bool is_spd = solver == routine::solve_spd;
  const index_t n = a.rows;
  index_t bytes = 0;
  if (__builtin_mul_overflow(n, n, &bytes) ||
      __builtin_mul_overflow(bytes, bytes_of(a.type), &bytes))
    throw std::bad_alloc();
  const auto heap = std::make_unique_for_overwrite<std::byte[]>(space ? 0 : bytes);
  const any_batch factor{space ? space(bytes) : heap.get(), a.type, 1, n, n, 0, 1, n};
  std::vector<int> pivots(is_spd ? 0 : n);
  for_each_matrix(
      how, x.count, a.batch_stride == 0, [&](const options& part, index_t p, index_t count) {
        // In units of n^2 operations. A few columns cost what reading the factor does.
        const double factoring = static_cast<double>(n) * (is_spd ? 1 : 2) / 3;
        const double all = factoring + std::max(2.0 * count * b.cols, factoring / 10) + 1;
        const options first = part_of(part, 0, factoring, all);
        const status outcome = is_spd ? tiled_cholesky(first, problem(a, p), factor)
                                      : tiled_lu_factor(first, problem(a, p), factor, pivots);
        if (outcome == status::ok) {
          return substitute(part_of(part, factoring, all, all), problems_of(b, p, count),
                            problems_of(x, p, count), statuses.subspan(p, count),
                            is_spd ? by_cholesky(factor) : by_lu(factor, pivots));
        }
        for (index_t q = p; q < p + count; ++q) {
          // Bad input takes precedence over a breakdown.
          const bool finite = is_all_finite(b.type, matrix_of(problem(b, q)), detail::part::all);
          statuses[q] = finite ? outcome : status::not_finite;
          fill_with_nan(x.type, matrix_of(problem(x, q)));
        }
        streaming::report(part, 1);
      });
}

}  // namespace shoal::detail::in_tiles
