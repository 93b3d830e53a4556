// The time of one 6 x 6 SPD solve in double, inside a kernel.
#pragma once

#include "cuda/driver.hpp"
#include "rows.hpp"

namespace shoal::bench {

inline constexpr row latency_row{routine::solve_spd, scalar_type::f64, 6, 6, 1, 1};

/// Times and checks one thread of `chain(a, b, x, status, int solves, double zero)`, in which each
/// solve waits for the last. Its context must be current. `who` names it in an error.
double chain_microseconds(CUfunction chain, const std::string& who);
/// The same with Shoal's in-kernel routine.
double shoal_chain_microseconds();

}  // namespace shoal::bench
