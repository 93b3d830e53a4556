#include "cpu/backend.hpp"

#include <algorithm>
#include <vector>

#include "cpu/engine.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"
#include "shoal/kernels/drivers.hpp"
#include "shoal/ops/lstsq.hpp"
#include "shoal/ops/reflection_sweeps.hpp"

namespace shoal::detail::host {
namespace {

constexpr index_t many_problems = 64;

int threads_for(const job& work, index_t steps, index_t bytes_each) {
  const arguments& args = work.args;
  const auto side = [](index_t size) { return static_cast<double>(size + 2); };
  const double operations = static_cast<double>(args.items()) * side(args.m) *
                            side(args.n + args.chunk_width) * side(std::min(args.m, args.n)) *
                            (work.is_spectral() ? 20 : 1);
  const double limit = std::min({static_cast<double>(max_threads()), operations / work_for_a_thread,
                                 static_cast<double>(steps),
                                 static_cast<double>(workspace_budget) / side(bytes_each)});
  return std::max(static_cast<int>(limit), 1);
}

void run_kernel(const job& work, kernel code) {
  const footprint alone{1, 1, bytes_of(work.type) * code.width};
  const index_t bytes =
      workspace_bytes(work, alone) +
      (code.width > 1 ? reflection_sweeps_bytes(alone, work.args.n, work.args.chunk_width) : 0);
  const index_t steps = ceil_div(work.args.items(), code.width);
  const int threads = threads_for(work, steps, bytes + thread_workspaces::gap);
  const thread_workspaces memory(threads, bytes);
  for_each_range(steps, threads, [&](int thread, index_t first, index_t last) {
    code.run(work.args, first * code.width, std::min(last * code.width, work.args.items()),
             memory.of(thread));
  });
}

/// Runs the kernel on packs, if there is one, and narrows the job to what that leaves `pending`.
void start_on_packs(job& work) {
  const kernel packs = pack_kernel(work);
  if (packs.run == nullptr) return;
  job computed = work;
  if (work.is_long()) {
    computed.type = scalar_type::f64;
    computed.args.rcond = effective_rcond<float>(work.args.rcond, work.args.m, work.args.n);
  }
  run_kernel(computed, packs);
  work.args.only_pending = true;
}

template <class T>
void merge(const arguments& args, status* statuses) {
  for (index_t p = 0; p < args.problems; ++p) merge_chunks<T>(thread{}, args, p, statuses);
}

/// Whether packs outrun LAPACK on a batch of matrices that one scalar thread would not.
bool gains_from_packs(const job& work) {
  // Least squares that is nearly square seldom passes the first rank test, the only one on packs.
  const bool suits = work.is_square() ? !work.shares_matrix() : work.args.m >= 4 * work.args.n;
  return suits && work.args.problems >= many_problems && work.args.k <= 8 &&
         pack_kernel(work).run != nullptr;
}

/// Only QR goes to LAPACK early: its LU can miss an exact cancellation that ours reports.
bool is_lone_tall_qr(const job& work) {
  return (work.what == routine::lstsq || work.what == routine::qr) && work.args.m >= work.args.n &&
         work.args.problems == 1;
}

route preferred_route(const job& work) {
  const bool few = work.args.problems < many_problems;
  if (work.shorter_side() == 0) return route::direct;
  if (work.can_compress() && few && work.args.m > 16384) return route::compressed;
  if (work.is_square() && gains_from_packs(work)) return route::direct;
  if (is_lone_tall_qr(work) && work.args.n > most_lone_columns) return route::vendor;
  index_t most_direct = few && work.longer_side() > 8192 ? 32 : 64;
  if (work.is_spectral()) most_direct = work.longer_side() > 512 ? 0 : 12;
  return work.shorter_side() <= most_direct && work.fits_one_group() ? route::direct
                                                                     : route::vendor;
}

}  // namespace

void run(job work, executor where) {
  if (work.args.problems == 0) return;
  const bool chooses = work.way == route::automatic;
  if (chooses) work.way = preferred_route(work);
  work.settle_route(work.way == route::blocked || work.way == route::vendor ? lapack_failure()
                                                                            : "");
  if (where.prepares_only()) return;
  if (work.way == route::direct) return run_directly(work);
  if (chooses && work.way == route::vendor && gains_from_packs(work)) {
    // LAPACK takes only the problems whose rank the packs leave in doubt.
    start_on_packs(work);
  }
  run_staged(work);
}

void run_directly(job work) {
  set_chunks(work.args, workspace_chunk_width(work));
  status* const statuses = work.args.statuses;
  std::vector<status> chunk_statuses;
  if (work.args.chunks > 1) {
    chunk_statuses.resize(work.args.items());
    work.args.statuses = chunk_statuses.data();
  }

  start_on_packs(work);
  if (!work.args.only_pending || work.what == routine::lstsq) run_kernel(work, scalar_kernel(work));

  if (work.args.chunks > 1) {
    with_scalar(work.type, [&]<class T>(T /*type*/) { merge<T>(work.args, statuses); });
  }
}

}  // namespace shoal::detail::host
