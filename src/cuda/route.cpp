#include "cuda/route.hpp"

#include <algorithm>
#include <cmath>

#include "shoal/steps/reflectors.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::cuda {
namespace {

/// Whether the first rank test is likely to fail, and leave the problems to one slow group each. On
/// entries like random ones its bound is about exp(1.6 (sqrt(m) - sqrt(m - n))) times too large.
bool is_too_square(const job& work) {
  return work.is_tall_lstsq() && real_type(work.type) == scalar_type::f32 &&
         std::sqrt(work.args.m) - std::sqrt(work.args.m - work.args.n) > 4.5;
}

bool is_best_direct(const job& work, bool fits_registers) {
  const index_t problems = work.args.problems;
  const index_t shorter = work.shorter_side();
  if (!work.fits_one_group()) return false;
  if (work.is_spectral()) {
    // Few problems wait on the chain of rotations longer than on a reduction's launches.
    if (work.what == routine::eigh && shorter > 48 && problems <= 32) return false;
    // A reduction costs an SVD twice what it costs eigh. QR first leaves only a triangle to rotate.
    const index_t most = most_rotated_order + (work.what == routine::svd ? 8 : 0);
    return fits_registers || (shorter <= most && work.args.m <= 512);
  }
  // LU of the unfolded matrix is quicker.
  if (work.is_indefinite() && shorter > 64) return false;
  if (work.is_square()) {
    // Each chunk of right-hand sides factors the matrix again.
    return fits_registers && (shorter < 64 || work.args.k <= 4 * register_chunk_width);
  }
  if (work.longer_side() > 8192 && (problems < 256 || !work.is_tall_lstsq())) return false;
  if (shorter <= 48) return true;
  return fits_registers && !is_too_square(work) && (shorter <= 64 || problems >= 256);
}

/// The vendor route spreads a problem over the GPU, but makes calls for each one. The blocked route
/// takes a wave at once, but gives each panel one block, which is slow for a long one.
index_t most_for_vendor(const job& work) {
  const index_t longer = work.longer_side();
  if (!work.is_square()) {
    const index_t most_held = qr_panel<>::most_rows(bytes_of(widened_type(work.type)));
    if (longer > most_held || work.is_spectral()) return 1 + longer / 300;
    return longer >= 512 ? 4 : 1;
  }
  if (work.factors_by_lu() || work.is_indefinite()) return 1 + longer / 900;
  return 2 + longer / 2000;
}

}  // namespace

index_t largest_reduced(index_t problems) { return problems == 1 ? 512 : 2560; }

route preferred_route(const job& work, bool fits_registers) {
  const index_t problems = work.args.problems;
  if (work.shorter_side() == 0) return route::direct;
  if (work.can_compress() && work.args.m > 2048 && problems < 2048) return route::compressed;
  if (is_best_direct(work, fits_registers)) return route::direct;
  if (work.what == routine::eigh)
    return work.args.n <= largest_reduced(problems) ? route::blocked : route::vendor;
  const index_t together = std::min(problems, staged::problems_in_flight(work));
  return together <= most_for_vendor(work) || work.shares_matrix() || work.longer_side() > 65536
             ? route::vendor
             : route::blocked;
}

}  // namespace shoal::detail::cuda
