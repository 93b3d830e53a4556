// Eigenvalues and singular values of large matrices, and of tall ones.
#include "shoal/steps/eigenpairs.hpp"
#include "staged/factorisations.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {
namespace {

enum class method { lapack, cusolver, jacobi, reduction };

method method_of(const wave& w) {
  if (w.rank_revealer() != nullptr) return method::lapack;
  if (w.whole.needs_vendor_spectrum()) return method::cusolver;
  return w.a.cols <= most_rotated_order ? method::jacobi : method::reduction;
}

matrices make_values(wave& w, index_t n) {
  return w.make_zeros(bytes_of(real_type(w.type)), 1, n, order::by_rows);
}

/// The direct route, on working copies.
void rotate(wave& w, const matrices& a, const matrices& x, const matrices& values,
            const matrices& y) {
  w.on.run_directly(
      make_job(w.whole.what, {.a = w.as_batch(a, w.type),
                              .x = w.as_batch(x, w.type),
                              .y = w.as_batch(y, w.type),
                              .statuses = w.notes.given,
                              .values = w.as_batch(values.transposed(), real_type(w.type))}));
}

/// cuSOLVER's eigensolvers can give up, or return wrong vectors and no error. So each result is
/// tested, and one that fails is replaced by a reduction's.
matrices decompose_and_test(wave& w, const matrices& a, const matrices& values) {
  const index_t n = a.rows;
  const matrices v = w.make_for_svd(n, n);
  int* const failed = w.make_list<int>();
  w.copy({.from = a, .to = v});
  w.on.decompose_hermitian(w.each(), v, values, failed);

  const matrices images = w.make(n, n);
  const matrices gram = w.make(n, n);
  w.multiply(images, 1, a, v, 0);
  w.multiply(gram, 1, v.adjoint(), v, 0);
  w.run(check_eigenpairs{v, values, images, gram, failed});
  if (!w.on.finds_any(w.each(), failed)) return v;

  const eigen_factors again = reduce_for_eigh(w, a);
  w.copy({.from = again.v, .to = v, .only_if = failed});
  w.copy_reals({.from = again.values, .to = values, .only_if = failed},
               copy_entries::purpose::move);
  return v;
}

eigen_factors find_eigenpairs(wave& w, const matrices& a) {
  if (method_of(w) == method::reduction) return reduce_for_eigh(w, a);
  const matrices values = make_values(w, a.rows);
  if (method_of(w) == method::cusolver) return {values, decompose_and_test(w, a, values)};
  if (method_of(w) == method::lapack) {
    w.on.decompose_hermitian(w.each(), a, values, w.notes.broke_down);
  } else {
    rotate(w, a, a, values, {});
  }
  return {values, a};
}

/// Only a reduction takes an a that is not square.
singular_factors find_singular_factors(wave& w, const matrices& a) {
  const index_t n = a.cols;
  if (method_of(w) == method::reduction) return reduce_for_svd(w, a);
  const singular_factors found{w.make_for_svd(n, n), make_values(w, n), w.make_for_svd(n, n)};
  if (method_of(w) == method::lapack) {
    w.rank_revealer()->decompose_square(w.each(), a, found, w.notes.broke_down);
  } else {
    rotate(w, a, found.u, found.values, found.vh);
  }
  return found;
}

singular_factors find_singular_factors_after_qr(wave& w, const matrices& a) {
  const reflectors q = factor_qr(w, a);
  const matrices square = w.make_for_svd(a.cols, a.cols);
  w.copy({.from = a, .to = square, .kept = part::upper});
  const singular_factors found = find_singular_factors(w, square);
  const matrices u = w.make(a.rows, a.cols);
  w.copy({.from = found.u, .to = u});
  apply(w, q, applying::q, u);
  return {u, found.values, found.vh};
}

void deliver(wave& w, const copy_entries& values, std::initializer_list<copy_entries> vectors) {
  w.copy_reals(values, copy_entries::purpose::check);
  for (const copy_entries& basis : vectors) w.check(basis);
  w.deliver_reals(values);
  for (const copy_entries& basis : vectors) w.deliver(basis);
}

}  // namespace

bool svd_starts_with_qr(const job& work) {
  const index_t m = work.args.m;
  const index_t n = work.args.n;
  if (n <= most_rotated_order) return m > n;
  return m >= 2 * n && affords_squares(work);
}

void run_eigh(wave& w) {
  const exponents scale = w.measure(w.a, measured::lower_triangle);
  const matrices a = w.make_for_svd(w.a.rows, w.a.rows);
  const bool whole = method_of(w) == method::cusolver || method_of(w) == method::reduction;
  w.take_in({.from = w.a,
             .to = a,
             .kept = whole ? part::all : part::lower,
             .middle = copy_entries::diagonal::real,
             .unfold = whole ? symmetry::hermitian : symmetry::none,
             .down = scale});
  const eigen_factors found = find_eigenpairs(w, a);
  deliver(w, {.from = found.values, .to = w.values, .up = scale}, {{.from = found.v, .to = w.x}});
}

void run_svd(wave& w) {
  const bool tall = w.a.rows > w.a.cols;
  const exponents scale = w.measure(w.a, measured::whole);
  const matrices a = tall ? w.make(w.a.rows, w.a.cols) : w.make_for_svd(w.a.rows, w.a.cols);
  w.take_in({.from = w.a, .to = a, .down = scale});
  const bool by_qr = method_of(w) == method::lapack ? tall : svd_starts_with_qr(w.whole);
  const singular_factors found =
      by_qr ? find_singular_factors_after_qr(w, a) : find_singular_factors(w, a);
  deliver(w, {.from = found.values, .to = w.values, .up = scale},
          {{.from = found.u, .to = w.x}, {.from = found.vh, .to = w.y}});
}

}  // namespace shoal::detail::staged
