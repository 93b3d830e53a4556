// The sparse kernels in double on the emulated machine, where every block has two warps.
#include <algorithm>

#include "sparse/support.hpp"
#include "support/emulated_steps.hpp"

namespace shoal::testing {
namespace {

using namespace detail;

constexpr int block_lanes = 2 * warp_size;

/// The emulator runs blocks one after another, so the warps of one block stand in for a grid.
struct grid_of_warps {
  index_t rank, size;
  void sync(unsigned long long* /*arrivals*/) const { emulated_machine::sync_block({}); }
};

class emulated_runner final : public staged::runner {
 public:
  explicit emulated_runner(turn_order order) : order_(order), memory_(order) {}

  std::shared_ptr<void> allocate(index_t bytes) override { return memory_.allocate(bytes); }
  void clear(void* data, index_t bytes) override { memory_.clear(data, bytes); }
  void launch(const staged::any_step& work, index_t problems) override {
    work.name.starts_with("cg") ? launch<cg_method>(work, problems)
                                : launch<lsmr_method>(work, problems);
  }

 private:
  template <template <class> class Method>
  void launch(const staged::any_step& work, index_t problems) {
    const auto memory = allocate(2 * work.group_bytes);
    const step_launch shape{problems, 1, nullptr, work.group_bytes};
    const emulated_lanes<warp_size> one_warp;
    block_scratch scratch;
    const auto run = [&]<class Step>(const auto& g, const Step* step) {
      emulate(std::min<index_t>(problems, 2), block_lanes, order_,
              [&] { run_step<double, emulated_machine>(g, *step, shape, memory.get()); });
    };
    const auto* const by_group = static_cast<const sparse_by_group<Method>*>(work.arguments);
    if (work.spans_grid) {
      const index_t warps = std::min<index_t>(problems, 2);
      emulate(1, static_cast<int>(warps) * warp_size, order_, [&] {
        const grid_of_warps grid{emulated_machine::thread_rank() / warp_size, warps};
        static_cast<const sparse_by_grid<Method>*>(work.arguments)
            ->template run<double>(one_warp, grid, problems);
      });
    } else if (work.name.ends_with("sweep")) {
      run(one_warp, static_cast<const sparse_by_sweep<Method>*>(work.arguments));
    } else if (work.lanes == warp_size) {
      run(one_warp, by_group);
    } else {
      run(emulated_block<block_lanes>(scratch), by_group);
    }
  }

  turn_order order_;
  emulated_steps memory_;
};

/// Expects what cuSPARSE does: sorted rows without duplicates.
std::function<void()> plan_on_host(const staged::csr_product& p) {
  EXPECT_EQ(p.starts[p.rows], p.entries);
  for (index_t i = 0; i < p.rows; ++i) {
    const std::span row(p.indices + p.starts[i], p.indices + p.starts[i + 1]);
    EXPECT_TRUE(std::ranges::adjacent_find(row, std::greater_equal{}) == row.end());
    EXPECT_TRUE(row.empty() || row.back() < p.cols);
  }
  return [p] {
    for (index_t i = 0; i < p.rows; ++i) {
      double& sum = static_cast<double*>(p.y)[i] = 0;
      for (int k = p.starts[i]; k < p.starts[i + 1]; ++k)
        sum +=
            static_cast<const double*>(p.values)[k] * static_cast<const double*>(p.x)[p.indices[k]];
    }
  };
}

}  // namespace

void run_emulated(const staged::sparse_job& work, turn_order order) {
  if (work.problems.count() == 0) return;
  // So little shared memory that the tests' larger systems keep their values outside it.
  staged::sparse_device device{2, 7952, {}, [](const sparse_phase* kept) { return *kept; }};
  if (work.wants_library()) device.plan_product = plan_on_host;
  emulated_runner on(order);
  run(on, device, work);
}

}  // namespace shoal::testing
