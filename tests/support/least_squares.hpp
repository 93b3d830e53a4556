#pragma once

#include "support/backend.hpp"

namespace shoal::testing {

/// Expects each problem to have gelsd's rank, a passing residual ratio, gelsd's solution to within
/// the perturbation bound, and the residual sums that go with it.
void expect_lapack_least_squares(const request& asked, const answer& got, scalar_type type);

}  // namespace shoal::testing
