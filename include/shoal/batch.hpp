// The batched routines. Each solves `count` independent problems as its namesake in ops/ solves
// one, and writes one status for each. All operands have one scalar type and live where the call
// runs. Wrong arguments throw `shoal::error` before anything is written.
#pragma once

#include <span>

#include "shoal/batch_view.hpp"
#include "shoal/error.hpp"
#include "shoal/executor.hpp"
#include "shoal/ops/lstsq.hpp"
#include "shoal/ops/solve_triangular.hpp"

namespace shoal {
namespace detail {

enum class routine { cholesky, solve_spd, cholesky_solve, solve_lower, solve_upper, qr, lstsq };

void batch_cholesky(executor where, const any_batch& a, const any_batch& l,
                    std::span<status> statuses);
void batch_square_system(executor where, routine solver, const any_batch& a, const any_batch& b,
                         const any_batch& x, std::span<status> statuses);
void batch_qr(executor where, const any_batch& a, const any_batch& q, const any_batch& r,
              std::span<status> statuses);
void batch_lstsq(executor where, const any_batch& a, const any_batch& b, const any_batch& x,
                 const any_batch& rss, std::span<int> ranks, std::span<status> statuses,
                 double rcond);

}  // namespace detail

/// a = l l^H from the lower triangle of a. l may be a.
template <class A, class L>
void cholesky(executor where, batch_view<A> a, batch_view<L> l, std::span<status> statuses) {
  detail::batch_cholesky(where, detail::as_input(a), detail::as_output(l), statuses);
}

/// a x = b from the lower triangle of a positive definite a. x may be b.
template <class A, class B, class X>
void solve_spd(executor where, batch_view<A> a, batch_view<B> b, batch_view<X> x,
               std::span<status> statuses) {
  using namespace detail;
  batch_square_system(where, routine::solve_spd, as_input(a), as_input(b), as_output(x), statuses);
}

/// l l^H x = b with a factor from `cholesky`. x may be b.
template <class L, class B, class X>
void cholesky_solve(executor where, batch_view<L> l, batch_view<B> b, batch_view<X> x,
                    std::span<status> statuses) {
  using namespace detail;
  batch_square_system(where, routine::cholesky_solve, as_input(l), as_input(b), as_output(x),
                      statuses);
}

/// t x = b from the `lower` or `upper` triangle of t. x may be b.
template <class T, class B, class X>
void solve_triangular(executor where, lower_t /*triangle*/, batch_view<T> t, batch_view<B> b,
                      batch_view<X> x, std::span<status> statuses) {
  using namespace detail;
  batch_square_system(where, routine::solve_lower, as_input(t), as_input(b), as_output(x),
                      statuses);
}

template <class T, class B, class X>
void solve_triangular(executor where, upper_t /*triangle*/, batch_view<T> t, batch_view<B> b,
                      batch_view<X> x, std::span<status> statuses) {
  using namespace detail;
  batch_square_system(where, routine::solve_upper, as_input(t), as_input(b), as_output(x),
                      statuses);
}

/// The reduced factorisation a = q r. q or r may be a, if it has a's shape.
template <class A, class Q, class R>
void qr(executor where, batch_view<A> a, batch_view<Q> q, batch_view<R> r,
        std::span<status> statuses) {
  using namespace detail;
  batch_qr(where, as_input(a), as_output(q), as_output(r), statuses);
}

/// The minimum-norm x that minimises |a x - b|, for any shape and rank. `rss` is a batch of real
/// vectors with one entry for each column of b.
template <class A, class B, class X, class R>
void lstsq(executor where, batch_view<A> a, batch_view<B> b, batch_view<X> x, batch_view<R> rss,
           std::span<int> ranks, std::span<status> statuses, double rcond = default_rcond) {
  using namespace detail;
  batch_lstsq(where, as_input(a), as_input(b), as_output(x), as_output(rss), ranks, statuses,
              rcond);
}

}  // namespace shoal
