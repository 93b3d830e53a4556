// Host memory in the place of a GPU's. Its tiles may be tiny, so small tests see every schedule.
#include "cpu/engine.hpp"
#include "cpu/memory.hpp"
#include "streaming/arena.hpp"
#include "streaming/device.hpp"
#include "streaming/host_matrix.hpp"

namespace shoal::detail::host {
namespace {

class streaming_device final : public streaming::device {
 public:
  index_t most_bytes(index_t budget) const override {
    return budget > 0 ? budget : index_t{1} << 30;
  }
  index_t page_bytes() const override { return streaming::alignment; }
  index_t tile_unit() const override { return 16; }

  // Workspace comes from the heap, outside the budget.
  index_t turning_bytes(index_t /*bytes*/) const override { return 0; }
  index_t blas_bytes() const override {
    if (!lapack_failure().empty()) throw error("shoal: " + std::string(lapack_failure()));
    return 0;
  }
  index_t factor_bytes(routine /*what*/, scalar_type /*type*/, index_t /*rows*/,
                       index_t /*cols*/) override {
    return blas_bytes();
  }
  index_t batch_bytes() const override { return 0; }

  std::shared_ptr<void> allocate(index_t bytes) override { return allocate_lines(bytes); }

  void copy(streaming::lane /*on*/, const streaming::copy_job& work) override {
    const bool up = work.way == transfer::upload;
    streaming::copy_on_host(up ? work.host : work.device, up ? work.device : work.host);
  }

  void work(const std::function<void(executor)>& queue) override { queue(cpu{}); }
};

}  // namespace

std::unique_ptr<streaming::device> open_streaming_device() {
  return std::make_unique<streaming_device>();
}

}  // namespace shoal::detail::host
