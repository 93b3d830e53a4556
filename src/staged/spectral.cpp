// Eigenvalues and singular values of large matrices, and of tall ones.
#include "shoal/steps/eigenpairs.hpp"
#include "staged/factorisations.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {
namespace {

/// Ends in the spare lines that LAPACK needs.
matrices make_square(wave& w, index_t n) {
  const index_t spare = w.rank_revealer() != nullptr ? rank_revealing_engine::spare_lines : 0;
  return w.make(n, n + spare).col_range(0, n);
}

/// One problem's follow another's without a gap.
matrices make_values(wave& w, index_t n) {
  matrices values = w.make_zeros(bytes_of(real_type(w.type)), 1, n, order::by_rows);
  values.batch_stride = n;
  return values;
}

bool by_vendor(const wave& w) {
  return w.rank_revealer() != nullptr || w.whole.needs_vendor_spectrum();
}

/// The job of the direct route on working copies.
job rotation(const wave& w, const matrices& a, const matrices& x, const matrices& values,
             const matrices& y) {
  return make_job(w.whole.what, {.a = w.as_batch(a, w.type),
                                 .x = w.as_batch(x, w.type),
                                 .y = w.as_batch(y, w.type),
                                 .statuses = w.notes.given,
                                 .values = w.as_batch(values.transposed(), real_type(w.type))});
}

/// Returns the eigenvectors of a. In CUDA 13.0, cuSOLVER gives up on some matrices with close or
/// repeated eigenvalues, and for others returns wrong vectors and no error. So each result is
/// tested, and a problem that fails is done again by Jacobi's method.
matrices decompose_and_test(wave& w, const matrices& a, const matrices& values) {
  const index_t n = a.rows;
  const matrices v = make_square(w, n);
  int* const gave_up = w.make_list<int>();
  w.copy({.from = a, .to = v});
  w.on.decompose_hermitian(w.each(), v, values, gave_up);

  const matrices images = w.make(n, n);
  const matrices gram = w.make(n, n);
  w.multiply(images, 1, a, v, 0);
  w.multiply(gram, 1, v.adjoint(), v, 0);
  const bool retries = n <= most_retried_order;
  w.run(check_eigenpairs{v, values, images, gram, gave_up,
                         retries ? pending : status::not_converged, w.notes});
  if (retries) {
    job again = rotation(w, a, v, values, {});
    again.args.only_pending = true;
    w.on.run_directly(again);
  }
  return v;
}

void deliver(wave& w, const copy_entries& values, std::initializer_list<copy_entries> vectors) {
  w.copy_reals(values, copy_entries::purpose::check);
  for (const copy_entries& basis : vectors) w.check(basis);
  w.deliver_reals(values);
  for (const copy_entries& basis : vectors) w.deliver(basis);
}

}  // namespace

void run_eigh(wave& w) {
  const matrices a = make_square(w, w.a.rows);
  const matrices values = make_values(w, a.rows);
  const bool by_lapack = w.rank_revealer() != nullptr;
  const bool by_cusolver = by_vendor(w) && !by_lapack;
  w.take_in({.from = w.a,
             .to = a,
             .kept = by_cusolver ? part::all : part::lower,
             .middle = copy_entries::diagonal::real,
             .unfold = by_cusolver ? symmetry::hermitian : symmetry::none});
  const exponents scale = w.measure(a, true);
  w.copy({.from = a, .to = a, .down = scale});
  matrices v = a;
  if (by_lapack) {
    w.on.decompose_hermitian(w.each(), a, values, w.notes.broke_down);
  } else if (by_cusolver) {
    v = decompose_and_test(w, a, values);
  } else {
    w.on.run_directly(rotation(w, a, a, values, {}));
  }
  deliver(w, {.from = values, .to = w.values, .up = scale}, {{.from = v, .to = w.x}});
}

void run_svd(wave& w) {
  const index_t n = w.a.cols;
  const bool tall = w.a.rows > n;
  const exponents scale = w.measure(w.a, true);
  const matrices square = make_square(w, n);
  const matrices a = tall ? w.make(w.a.rows, n) : square;
  w.take_in({.from = w.a, .to = a, .down = scale});
  reflectors q;
  if (tall) {
    q = factor_qr(w, a);
    w.copy({.from = a, .to = square, .kept = part::upper});
  }

  matrices u = make_square(w, n);
  const matrices values = make_values(w, n);
  const matrices vh = make_square(w, n);
  if (by_vendor(w)) {
    w.on.decompose_square(w.each(), {square, u, values, vh}, w.notes.broke_down);
  } else {
    w.on.run_directly(rotation(w, square, u, values, vh));
  }
  if (tall) {
    const matrices padded = w.make(a.rows, n);
    w.copy({.from = u, .to = padded});
    apply(w, q, applying::q, padded);
    u = padded;
  }
  deliver(w, {.from = values, .to = w.values, .up = scale},
          {{.from = u, .to = w.x}, {.from = vh, .to = w.y}});
}

}  // namespace shoal::detail::staged
