// The rows of the sweeps, and the rule that says which times are cliffs.
#pragma once

#include "rows.hpp"

namespace shoal::bench {

/// solve_spd, solve and lstsq (of 8n x n) in float at n = 1 to 33, then at each multiple of 16 and
/// its successor up to 257. Ten of those sizes follow in the other types, column-major, with four
/// right-hand sides, and in batches from 1 to 2^20.
std::vector<row> gpu_sweep_rows();
/// The same routines and sizes up to 65, in double.
std::vector<row> cpu_sweep_rows();

/// The most multiples of the floor that a row may take on the GPU. A shape in `gpu_rows` has its
/// target. Any other, with up to four right-hand sides, has 1.5 times the target of the smallest
/// shape there, of its routine and type, that contains it. The result is 0 if there is none, or if
/// the batch is so small that the cache and the launch decide its time.
double cliff_bound(const row& r);

}  // namespace shoal::bench
