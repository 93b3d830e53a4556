// A sharp proof of full rank: r^H r less a multiple of the identity has a Cholesky factor only if
// every singular value of r is above the root of that multiple.
#pragma once

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

/// Returns a row of flags, all zero for a problem that is proven. r is an upper triangle in double,
/// and `squares` has the squared lengths of its columns. The factor goes below the diagonal of
/// `room`, which may be r's own matrix.
matrices factor_shifted_gram(wave& w, const matrices& r, const matrices& squares, double rcond,
                             const matrices& room);

}  // namespace shoal::detail::staged
