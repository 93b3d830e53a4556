// Eigenvalues and singular values by reduction to two bands, then divide and conquer.
#include "shoal/steps/reduction.hpp"

#include <algorithm>

#include "shoal/steps/spectral_merges.hpp"
#include "staged/factorisations.hpp"

namespace shoal::detail::staged {
namespace {

/// What the groups of a step may take of global memory, when shared memory is too small.
constexpr index_t most_workspace_bytes = index_t{24} << 20;
/// Left alone, the assembler takes twice as many, and halves the groups in flight.
constexpr int most_registers = 128;

/// Whether the barriers of a team take less time than one multiprocessor for each problem.
bool gains_from_teams(const wave& w, const matrices& a) {
  return w.count <= 32 && a.rows * a.cols * a.element_bytes > (256 << 10);
}

/// About one for each column.
int lanes_for(index_t n) {
  return static_cast<int>(std::min<index_t>(bound_of(n, 64), reduction::most_lanes));
}

launch_choices on_lanes(int lanes) { return {lanes, {}, most_registers, most_workspace_bytes}; }

reduction reduce(wave& w, const matrices& a, const matrices& adjoint) {
  const reduction all{a, adjoint, w.make(a.cols, 2), w.make_unset(sizeof(double), a.cols, 2)};
  if (gains_from_teams(w, a)) {
    // Long vectors must not make the teams small.
    const index_t room = std::max(most_workspace_bytes, a.rows * a.cols * a.element_bytes / 10);
    w.run(reduce_in_teams{all, w.make(all.vector_length(), 2), w.make_list<unsigned long long>()},
          {reduction::most_lanes, {}, most_registers, room});
  } else {
    w.run(reduce_whole{all}, on_lanes(lanes_for(2 * a.cols)));
  }
  return all;
}

/// Rows of u past its square become zeros.
void divide_and_conquer(wave& w, const matrices& bands, const matrices& values, const matrices& v,
                        const matrices& u) {
  const index_t n = v.cols;
  merge_level level{bands,
                    values,
                    v,
                    u,
                    w.make_unset(sizeof(secular_term), 1, n, order::by_rows),
                    w.make_unset(sizeof(merge_note), 1, n, order::by_rows),
                    1};
  w.run(start_merges{level});
  const int lanes = lanes_for(n);
  while (level.width < n) {
    level.width *= 2;
    w.run(solve_merges{level, std::max(level.width, lanes)}, on_lanes(lanes));
    const combine_vectors product{level, combine_vectors::height_for(bytes_of(real_type(w.type)))};
    w.run(product, on_lanes(product.span() <= warp_size ? warp_size : lanes));
  }
}

/// b := diag(1, Q) b, for reflections that start below the diagonal of `tails`.
void apply_past_first_row(wave& w, const matrices& tails, const matrices& tau, const matrices& b) {
  const index_t rest = b.rows - 1;
  apply(w, {tails.block(1, 0, rest, rest), tau.row_range(0, rest)}, applying::q, b.rows_from(1));
}

}  // namespace

eigen_factors reduce_for_eigh(wave& w, const matrices& a) {
  const index_t n = a.cols;
  const reduction reduced = reduce(w, a, {});
  const eigen_factors found{w.make_unset(sizeof(double), 1, n, order::by_rows),
                            w.make(n, n, order::by_rows)};
  divide_and_conquer(w, reduced.bands, found.values, found.v, {});
  apply_past_first_row(w, a, reduced.tau.col_range(0, 1), found.v);
  return found;
}

singular_factors reduce_for_svd(wave& w, const matrices& a) {
  const index_t n = a.cols;
  const matrices u = w.make(a.rows, n, order::by_rows);
  // Until the reduction is over, u has room for the adjoint.
  w.copy({.from = a.adjoint(), .to = u.transposed()});
  const reduction reduced = reduce(w, a, u.transposed());

  const matrices values = w.make_unset(sizeof(double), 1, n, order::by_rows);
  const matrices v = w.make(n, n, order::by_rows);
  divide_and_conquer(w, reduced.bands, values.cols_reversed(), v.cols_reversed(),
                     u.cols_reversed());
  apply(w, {a, reduced.tau.col_range(0, 1)}, applying::q, u);
  apply_past_first_row(w, a.transposed(), reduced.tau.col_range(1, 1), v);
  return {u, values, v.adjoint()};
}

}  // namespace shoal::detail::staged
