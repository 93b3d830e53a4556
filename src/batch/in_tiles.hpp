// The batched routines on host memory by their out-of-core forms, a matrix at a time, for the
// fronts whose problems are too large for chunks. A matrix that the problems share is factored
// once, and crosses the bus once for them all if their other operands lie side by side.
//
// The operands have one count, which is not 0.
#pragma once

#include "shoal/batch.hpp"
#include "shoal/out_of_core.hpp"

namespace shoal::detail::in_tiles {

using out_of_core::options;

/// Streams a batch in chunks through `body`, or calls `tiled` for all of it: if the budget cannot
/// hold one of its problems, or it is one problem of at least `lone_bytes`, whose copies chunks
/// could not overlap with its arithmetic. A refusal names the lesser of the two minimums.
void or_in_chunks(const options& how, std::span<const streamed> operands, const chunk_body& body,
                  index_t lone_bytes, const std::function<void()>& tiled);

void matmul(const options& how, const product_batch& a, const product_batch& b, const any_batch& c,
            complex<double> alpha, complex<double> beta);
void cholesky(const options& how, const any_batch& a, const any_batch& l,
              std::span<status> statuses);
void lu_factor(const options& how, const any_batch& a, const any_batch& lu, const any_batch& pivots,
               std::span<status> statuses);
void cholesky_solve(const options& how, const any_batch& l, const any_batch& b, const any_batch& x,
                    std::span<status> statuses);
void lu_solve(const options& how, const any_batch& lu, const any_batch& pivots, const any_batch& b,
              const any_batch& x, std::span<status> statuses);

/// Host memory of so many bytes, which lasts until the call returns.
using factor_space = std::function<void*(index_t)>;

/// By `routine::solve` or `routine::solve_spd`. With no `space`, the factor is on the heap.
void solve(const options& how, routine solver, const any_batch& a, const any_batch& b,
           const any_batch& x, std::span<status> statuses, const factor_space& space = {});

}  // namespace shoal::detail::in_tiles
