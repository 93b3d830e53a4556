// cuSOLVER and cuBLAS on a workload.
#pragma once

#include "workload.hpp"

namespace shoal::bench {

enum class peer_form {
  /// potrfBatched + potrsBatched, getrfBatched + getrsBatched, or gelsBatched. potrsBatched takes
  /// only one right-hand side, so for more, two calls of trsmBatched replace it.
  batched,
  /// potrf + potrs, getrf + getrs, or geqrf + ormqr + trsv, with one right-hand side.
  one_by_one,
};

/// Past this batch, taking the problems one by one is too slow to be worth timing.
inline constexpr index_t most_one_by_one = 16;

/// The checked time on column-major data; NaN where the form does not take the row. `with_copy`
/// includes the copy that keeps the input.
double vendor_milliseconds(const workload& work, peer_form form = peer_form::batched,
                           bool with_copy = false, int repeats = 7);

}  // namespace shoal::bench
