// cuSOLVER and cuBLAS on a workload.
#pragma once

#include "workload.hpp"

namespace shoal::bench {

/// The checked time of potrfBatched + potrsBatched, or of gelsBatched; NaN where they do not take
/// the row. They get column-major data, and the copy that restores their input is not timed.
double vendor_milliseconds(const workload& work);

}  // namespace shoal::bench
