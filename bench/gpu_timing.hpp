// Timing with CUDA events on the default stream.
#pragma once

#include <functional>

namespace shoal::bench {

/// The median over `repeats` runs, after one to warm up. Everything is queued before anything is
/// waited for, so the host's time stays out. `restore` runs before each run, untimed.
double milliseconds(int repeats, const std::function<void()>& run,
                    const std::function<void()>& restore = {});

/// The bytes read and written each millisecond by a 1 GiB copy within the GPU.
double copy_bandwidth();

}  // namespace shoal::bench
