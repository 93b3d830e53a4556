#include "cuda/sparse.hpp"

#include "cuda/backend.hpp"
#include "cuda/cusparse.hpp"
#include "cuda/modules.hpp"

namespace shoal::detail::cuda {

bool is_being_captured(gpu device) {
  const context_scope scope(device);
  return is_capturing(device);
}

void run_sparse(const staged::sparse_job& work, executor where) {
  const gpu queue = where.device();
  const context_scope scope(queue);
  if (work.problems.count() == 0) return;
  const device_limits& limits = modules::of(scope).device();
  staged::sparse_device device{limits.multiprocessors, limits.shared_room()};

  if (work.wants_library() && !where.prepares_only() && is_capturing(queue)) {
    const sparse_shape& a = work.shapes[0];
    throw error(std::string(work.problems.settings.method == sparse_method::cg ? "shoal::cg"
                                                                               : "shoal::lsmr") +
                ": a is one large system, " + std::to_string(a.rows) + " x " +
                std::to_string(a.cols) + " with " + std::to_string(a.entries) +
                " entries; expected a batch or a smaller system in a CUDA graph capture, because "
                "this solve waits for the stream");
  }
  // Without cuSPARSE a grid takes the system, unless cuSPARSE was asked for by name.
  if (work.wants_library() &&
      (work.route == staged::sparse_route::cusparse || load_attempt<cusparse_api>::once().api)) {
    device.plan_product = [&](const staged::csr_product& p) {
      return plan_product(scope, queue, p);
    };
  }
  if (!where.prepares_only()) {
    device.read = [&](const sparse_phase* kept) {
      sparse_phase phase{};
      driver().copy(address_of(&phase), address_of(kept), sizeof(phase), queue.stream);
      driver().stream_synchronize(queue.stream);
      return phase;
    };
  }
  run_steps(where, [&](staged::engine& on) { staged::run(on, device, work); });
}

}  // namespace shoal::detail::cuda
