// The GPU as the pipeline sees it: a stream for each lane, which its thread waits for.
#include <algorithm>
#include <array>

#include "cuda/chunked_copy.hpp"
#include "cuda/stream_handles.hpp"
#include "cuda/vendor.hpp"
#include "streaming/device.hpp"

namespace shoal::detail::cuda {
namespace {

using streaming::lane;

constexpr index_t mebibyte = index_t{1} << 20;
/// For a wave's ledger, and for aligning each of a task's few allocations.
constexpr index_t small_change_bytes = index_t{64} << 10;

/// Lives on the caller's thread. The lanes' threads enter its context for each call.
class streaming_device final : public streaming::device {
 public:
  streaming_device(gpu on, std::string_view routine_name) : scope_(on) {
    if (is_capturing(on)) {
      throw error("shoal::" + std::string(routine_name) +
                  ": the stream is being captured; expected one that the call can wait for");
    }
    const relaxed_capture relaxed;
    synchronize(on);
  }

  /// cuBLAS, cuSOLVER and the driver need room of their own, for handles and code.
  index_t most_bytes(index_t budget) const override {
    std::size_t free = 0;
    std::size_t all = 0;
    driver().memory_info(&free, &all);
    const auto room = static_cast<index_t>(free);
    return budget > 0 ? std::min(budget, room - room / 16) : room - room / 4;
  }
  index_t page_bytes() const override { return 2 * mebibyte; }
  index_t tile_unit() const override { return 256; }

  index_t turning_bytes(index_t bytes) const override { return most_copy_workspace(bytes); }

  /// Makes the handle too, so that a crowded GPU fails before anything is written.
  index_t blas_bytes() const override {
    vendor_handles(scope_, {stream_of(lane::work)}).blas();
    return blas_workspace_bytes + small_change_bytes;
  }

  index_t factor_bytes(routine what, scalar_type type, index_t rows, index_t cols) override {
    const relaxed_capture relaxed;
    vendor_handles handles(scope_, {stream_of(lane::work)});
    void* const solver = handles.solver();
    const cudaDataType held = data_type(type);
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    if (what == routine::cholesky) {
      cusolver().potrf_bytes(solver, handles.solver_parameters(), blas_constants::lower, rows, held,
                             nullptr, rows, held, &on_device, &on_host);
      return static_cast<index_t>(on_device);
    }
    cusolver().getrf_bytes(solver, handles.solver_parameters(), rows, cols, held, nullptr, rows,
                           held, &on_device, &on_host);
    // Its pivots, and ours.
    return static_cast<index_t>(on_device + rows * (sizeof(std::int64_t) + sizeof(int)));
  }

  index_t batch_bytes() const override { return 64 * mebibyte + blas_workspace_bytes; }

  /// Not from a pool, which would round the size up and keep the memory afterwards.
  std::shared_ptr<void> allocate(index_t bytes) override {
    const relaxed_capture relaxed;
    CUdeviceptr address = 0;
    if (const CUresult code = driver().allocate_now.call(&address, bytes); code != CUDA_SUCCESS) {
      driver_api::fail("cuMemAlloc of " + std::to_string(bytes) + " bytes", code);
    }
    return {reinterpret_cast<void*>(address),  // NOLINT(*-no-int-to-ptr)
            [](void* held) {
              const relaxed_capture relaxed_again;
              driver().release_now.call(address_of(held));
            }};
  }

  void copy(lane on, const streaming::copy_job& work) override {
    finish_on(on, [&](executor where) { copy_in_chunks(where, work); });
  }

  void work(const std::function<void(executor)>& queue) override { finish_on(lane::work, queue); }

 private:
  CUstream stream_of(lane on) const { return streams_.at(static_cast<std::size_t>(on)).get(); }

  /// Waits after a failure too, because the memory may be freed next.
  void finish_on(lane on, const std::function<void(executor)>& queue) const {
    const context_scope scope(scope_.get());
    const relaxed_capture relaxed;
    try {
      queue(gpu{stream_of(on)});
    } catch (...) {
      driver().stream_synchronize.call(stream_of(on));
      throw;
    }
    driver().stream_synchronize(stream_of(on));
  }

  context_scope scope_;
  std::array<own_stream, 3> streams_{own_stream(copying_stream), own_stream(ordinary_stream),
                                     own_stream(copying_stream)};
};

}  // namespace

std::unique_ptr<streaming::device> open_streaming_device(gpu on, std::string_view routine_name) {
  return std::make_unique<streaming_device>(on, routine_name);
}

}  // namespace shoal::detail::cuda
