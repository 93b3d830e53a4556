#include "cuda/qr_relay.hpp"

#include "shoal/steps/qr_relay.hpp"

namespace shoal::detail::cuda {
namespace {

/// On an H100 the relay is a tenth quicker than blocks of reflections at 600 columns, and level
/// with them at 4096 x 900 in double.
constexpr index_t most_cols = 832;
/// All shorter matrices share one kernel.
constexpr index_t least_row_bound = 1024;

index_t most_rows(scalar_type type) { return qr_panel<>::most_rows(bytes_of(type)); }

}  // namespace

bool suits_relay(scalar_type type, const matrices& a) {
  return a.rows <= most_rows(type) && a.cols <= most_cols;
}

void relay_qr(staged::runner& on, staged::batch_of each, const matrices& a, const matrices& tau) {
  const index_t bytes = each.count * index_t{sizeof(int)};
  const auto announced = on.allocate(bytes);
  on.clear(announced.get(), bytes);
  const qr_relay<> step{a, tau, static_cast<int*>(announced.get())};
  const index_t bound = staged::bound_of(a.rows, least_row_bound);
  // The cap on registers lets more groups be resident, so that fewer columns wait for one.
  on.launch({.arguments = &step,
             .name = step.name,
             .type = each.type,
             .lanes = step.lanes,
             .parts = a.cols,
             .run_here = nullptr,
             .spans_grid = true,
             .sizes = {bound},
             .most_registers = 2 * bound <= most_rows(each.type) ? 64 : 128,
             .header = step.header,
             .threads = step.lanes},
            each.count);
}

}  // namespace shoal::detail::cuda
