#include "staged/routines.hpp"

#include <algorithm>

#include "shoal/steps/compression.hpp"
#include "staged/factorisations.hpp"
#include "staged/segments.hpp"

namespace shoal::detail::staged {
namespace {

/// About what the working copies of one wave may take, unless one problem needs more.
constexpr double wave_budget = 448 << 20;
/// Beside a tenth of the batch's operands, what a wave may take beyond a copy of its own. With
/// cuBLAS's workspace and one matrix of `small_length`, that is under 64 MiB.
constexpr double spare_budget = 23 << 20;

bool is_long_and_thin(const job& work, scalar_type type) {
  return work.longer_side() > most_whole_rows && is_thin(type, work.shorter_side());
}

scalar_type working_type(const job& work) {
  const bool has_long_sums = work.what == routine::lstsq
                                 ? work.longer_side() > float_segment_rows
                                 : (work.is_qr() || work.what == routine::svd) &&
                                       work.args.m > most_whole_rows &&
                                       !is_thin(work.type, work.shorter_side());
  return has_long_sums || work.way == route::compressed ? widened_type(work.type) : work.type;
}

/// Of the matrix and the result x, which are most of them.
double operand_bytes(const job& work) {
  const auto entries = [](matrix_size s) {
    return static_cast<double>(s.rows) * static_cast<double>(s.cols);
  };
  return (entries({work.args.m, work.args.n}) + entries(work.x_size())) *
         static_cast<double>(work.args.problems) * static_cast<double>(bytes_of(work.type));
}

/// A bound on the entries that one problem takes.
struct working_entries {
  double copies;     ///< Of its operands.
  double extra = 0;  ///< Which come out of the spare budget.
};

working_entries entries_of(const job& work) {
  const auto longer = static_cast<double>(rows_held(work));
  const auto p = static_cast<double>(work.shorter_side());
  const auto k = static_cast<double>(work.args.k);
  if (work.way == route::compressed)
    return {(longer / compress_rows<>::segment + 2) * (p + 1) * (p + k + 4)};
  if (work.shares_matrix()) return {(longer + 4) * (k + 1)};
  const double copy = (longer + 4) * (p + k + 8);
  if (work.is_square()) return {copy};

  // Blocks of reflections copy their vectors; those of tall matrices only up to `small_length`.
  const auto width =
      static_cast<double>(reflector_width(work.way == route::vendor, work.shorter_side()));
  const double stacks = is_long_and_thin(work, working_type(work)) ? copy / 8 : 0;
  const double blocks = width * ((longer < 2 * (p + k) ? longer : width) + p + k + width) + stacks;
  const double square = (p + 8) * (p + k);
  if (work.is_qr()) return {2 * copy, blocks};
  if (work.what == routine::lstsq) return {copy + p * k, blocks + square};
  const double lists = 8 * longer + 24 * p;
  // cuSOLVER asks for as much in CUDA 13.0. The test of its result takes less, afterwards.
  if (work.needs_vendor_spectrum()) return {2 * copy, 4 * square};
  if (work.what == routine::eigh) return {2 * copy, blocks + lists};
  return {2 * copy + square, lists + (svd_starts_with_qr(work) ? 2 * square : 0) + blocks};
}

}  // namespace

index_t rows_held(const job& work) {
  const index_t m = work.longer_side();
  const index_t p = work.shorter_side();
  const scalar_type type = working_type(work);
  // A wider matrix would pay the vendor's time for each column again in every turn.
  if (!work.is_tall_lstsq() || work.way == route::compressed || !is_long_and_thin(work, type))
    return m;
  // Even a copy in double is to take little more than the problem's own bytes.
  const index_t cols = p + work.args.k;
  const index_t own = m * bytes_of(work.type) / bytes_of(type) + small_length(type, cols);
  const index_t fitting = static_cast<index_t>(wave_budget) / (cols * bytes_of(type));
  const index_t most = std::max(std::min(own, fitting), 16 * p);
  return p + ceil_div(m - p, ceil_div(m - p, most - p));
}

index_t spare_columns(const job& work) {
  return work.longer_side() * bytes_of(work.type) / (12 * bytes_of(working_type(work)));
}

bool affords_squares(const job& work) {
  const index_t p = work.shorter_side();
  return p <= spare_columns(work) || p <= small_length(working_type(work), p);
}

index_t problems_in_flight(const job& work) {
  const auto [copies, extra] = entries_of(work);
  const auto bytes = static_cast<double>(bytes_of(working_type(work)));
  const double spare = spare_budget + operand_bytes(work) / 10;
  const double fitting =
      std::min(wave_budget / ((copies + extra) * bytes), spare / (extra * bytes + 1));
  return std::clamp<index_t>(static_cast<index_t>(fitting), 1, most_problems_in_flight);
}

void run(engine& on, const job& work, index_t first, index_t last) {
  const scalar_type type = working_type(work);
  const index_t waves = ceil_div(last - first, problems_in_flight(work));
  const index_t size = ceil_div(last - first, waves);
  for (; first < last; first += size) {
    wave w(on, work, first, std::min(size, last - first), type);
    const auto from_first = [&]<class T>(T* list) { return list == nullptr ? list : list + first; };
    const record_statuses record{w.notes, from_first(work.args.statuses),
                                 from_first(work.args.ranks)};
    if (is_bound_by_launches(w)) {
      run_spd_in_few_launches(w, record);
      continue;
    }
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
    w.run_untyped(record);
  }
}

}  // namespace shoal::detail::staged
