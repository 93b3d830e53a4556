#include "staged/factorisations.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::staged {

void run_qr(wave& w) {
  const bool pivoted = w.whole.what == routine::pivoted_qr;
  // LAPACK's pivoting must see the true lengths, at the risk of an overflow that `check` reports.
  const exponents scales =
      pivoted && vendor_pivots_columns(w) ? exponents{} : w.measure(w.a, measured::each_column);
  const matrices a = w.make(w.a.rows, w.a.cols);
  w.take_in({.from = w.a, .to = a, .down = scales});
  const reflectors q = pivoted ? factor_pivoted_qr(w, a, scales) : factor_qr(w, a);

  const copy_entries r{.from = a, .to = w.y, .kept = part::upper, .up = scales};
  const copy_entries basis{.from = w.make(w.x.rows, w.x.cols), .to = w.x};
  w.copy({.to = basis.from, .middle = copy_entries::diagonal::one});
  apply(w, q, applying::q_to_identity, basis.from);
  w.check(r);
  w.check(basis);
  w.deliver(r);
  w.deliver(basis);
}

}  // namespace shoal::detail::staged
