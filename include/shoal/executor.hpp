// Where a batched call runs.
#pragma once

#include <string>

struct CUstream_st;

namespace shoal {

/// On host memory, over SHOAL_NUM_THREADS threads. The call returns when the work is done.
struct cpu {};

/// On device memory, queued on a cudaStream_t or CUstream. The call returns without waiting. It
/// uses the stream's context; for the default stream, the current context, else device 0's primary.
struct gpu {
  CUstream_st* stream = nullptr;
};

class executor {
 public:
  executor(cpu /*host*/) {}
  executor(gpu device) : device_(device), on_gpu_(true) {}

  bool on_gpu() const { return on_gpu_; }
  gpu device() const { return device_; }
  bool prepares_only() const { return prepares_only_; }

  friend executor prepare(executor where);

 private:
  gpu device_;
  bool on_gpu_ = false;
  bool prepares_only_ = false;
};

/// A call on `prepare(where)` checks its arguments, compiles and loads its kernels, and runs
/// nothing. Its pointers may be null, which stands for memory aligned to 16 bytes.
inline executor prepare(executor where) {
  where.prepares_only_ = true;
  return where;
}

/// Whether this build has the CUDA back end, and a driver and a GPU are present.
bool gpu_available();

/// The name of the stream's GPU.
std::string name(gpu device);

/// Waits for everything queued on the stream, and on no other.
void synchronize(gpu device);

}  // namespace shoal
