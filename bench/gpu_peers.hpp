// cuSOLVER and cuBLAS on a workload.
#pragma once

#include "workload.hpp"

namespace shoal::bench {

enum class peer_form {
  batched,     ///< potrfBatched + potrsBatched, getrfBatched + getrsBatched, or gelsBatched.
  one_by_one,  ///< potrf + potrs, getrf + getrs, or geqrf + ormqr + trsv.
};

/// The checked time on column-major data; NaN where the form does not take the row. `with_copy`
/// includes the copy that keeps the input.
double vendor_milliseconds(const workload& work, peer_form form = peer_form::batched,
                           bool with_copy = false);

}  // namespace shoal::bench
