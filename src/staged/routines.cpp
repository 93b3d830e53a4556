#include "staged/routines.hpp"

#include <algorithm>

#include "shoal/steps/compression.hpp"

namespace shoal::detail::staged {
namespace {

/// A float QR sums down whole columns, so past this many rows it works in double.
constexpr index_t most_float_qr_rows = 65536;
/// Beside a tenth of the batch's operands, what a wave may take beyond a copy of its own. With
/// cuBLAS's workspace that is under 64 MiB.
constexpr double spare_budget = 30 << 20;
/// Keeps a batch count within what every vendor routine takes.
constexpr index_t most_problems_in_flight = 32768;

scalar_type working_type(const job& work) {
  const bool is_long = work.what == routine::lstsq ? work.longer_side() > float_segment_rows
                                                   : (work.is_qr() || work.what == routine::svd) &&
                                                         work.args.m > most_float_qr_rows;
  return is_long || work.way == route::compressed ? widened_type(work.type) : work.type;
}

/// Of the matrix and the result x, which are most of them.
double operand_bytes(const job& work) {
  const auto entries = [](matrix_size s) {
    return static_cast<double>(s.rows) * static_cast<double>(s.cols);
  };
  return (entries({work.args.m, work.args.n}) + entries(work.x_size())) *
         static_cast<double>(work.args.problems) * static_cast<double>(bytes_of(work.type));
}

/// What a problem takes beyond one copy of its operands: blocks of reflections, and squares of its
/// shorter side for the rank test or the SVD of R.
double extra_entries(const job& work) {
  if (work.is_square()) return 0;
  const auto longer = static_cast<double>(work.longer_side());
  const auto shorter = static_cast<double>(work.shorter_side());
  // A bound on what cuSOLVER asks for in CUDA 13.0. The test of its result takes less, afterwards.
  if (work.what == routine::eigh)
    return work.needs_vendor_spectrum() ? 4 * shorter * shorter + 220000 : 0;
  const auto k = static_cast<double>(work.args.k);
  const double width = std::min(shorter, work.way == route::vendor ? 128.0 : 32.0);
  const int passes = work.is_tall_lstsq() && work.args.k <= most_sides_factored ? 1 : 2;
  const int squares = work.is_qr() ? 0 : work.what == routine::svd ? 2 : 1;
  return passes * width * (longer + shorter + k + width) + squares * (shorter + 8) * (shorter + k);
}

}  // namespace

index_t problems_in_flight(const job& work) {
  const auto longer = static_cast<double>(std::max(work.args.m, work.args.n));
  const auto shorter = static_cast<double>(std::min(work.args.m, work.args.n));
  const auto k = static_cast<double>(work.args.k);
  double entries = (longer + 4) * (shorter + k + 8);
  if (work.way == route::compressed) {
    entries = (longer / compress_rows<>::segment + 2) * (shorter + 1) * (shorter + k + 4);
  } else if (work.shares_matrix()) {
    entries = (longer + 4) * (k + 1);
  } else if (work.what == routine::lstsq) {
    // The triangle is copied once more, and each block of reflections.
    entries = (longer + shorter + 4) * (shorter + 2 * k + 8 + 4 * std::min(shorter, 32.0));
  } else if (!work.is_square()) {
    entries *= work.what == routine::svd ? 5 : 3;
  }
  const auto bytes = static_cast<double>(bytes_of(working_type(work)));
  double fitting = wave_budget / (entries * bytes);
  if (work.way != route::compressed) {
    const double spare = spare_budget + operand_bytes(work) / 10;
    fitting = std::min(fitting, spare / (extra_entries(work) * bytes + 1));
  }
  return std::clamp<index_t>(static_cast<index_t>(fitting), 1, most_problems_in_flight);
}

void run(engine& on, const job& work, index_t first, index_t last) {
  const scalar_type type = working_type(work);
  const index_t waves = ceil_div(last - first, problems_in_flight(work));
  const index_t size = ceil_div(last - first, waves);
  for (; first < last; first += size) {
    wave w(on, work, first, std::min(size, last - first), type);
    if (work.way == route::compressed) {
      run_compressed_lstsq(w);
    } else if (work.what == routine::det) {
      run_determinant(w);
    } else if (work.what == routine::eigh) {
      run_eigh(w);
    } else if (work.what == routine::svd) {
      run_svd(w);
    } else if (work.is_square()) {
      run_square(w);
    } else if (work.is_qr()) {
      run_qr(w);
    } else {
      run_lstsq(w);
    }
    const auto from_first = [&]<class T>(T* list) { return list == nullptr ? list : list + first; };
    w.run_untyped(
        record_statuses{w.notes, from_first(work.args.statuses), from_first(work.args.ranks)});
  }
}

}  // namespace shoal::detail::staged
