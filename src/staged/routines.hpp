// The routines on their staged routes. One text serves both back ends, through an `engine`.
#pragma once

#include "staged/wave.hpp"

namespace shoal::detail::staged {

/// Runs problems [first, last) of a job whose route is staged, in as few waves as memory allows.
void run(engine& on, const job& work, index_t first, index_t last);

/// Keeps a batch count within what every vendor routine takes.
inline constexpr index_t most_problems_in_flight = 32768;

/// The most problems of a job that one wave takes.
index_t problems_in_flight(const job& work);

/// Up to this many right-hand sides of least squares are factored along with the matrix.
inline constexpr index_t most_sides_factored = 8;

/// How much of the longer side of least squares is copied at a time.
index_t rows_held(const job& work);

/// How long a matrix with that other side may be, and still be small beside the memory limit.
inline index_t small_length(scalar_type type, index_t side) {
  return (index_t{8} << 20) / (bytes_of(type) * std::max<index_t>(side, 1));
}

/// How many working columns as long as the shorter side stay under a tenth of the operands.
index_t spare_columns(const job& work);

/// Whether squares of the shorter side are among those, or are small in themselves.
bool affords_squares(const job& work);

/// Whether Shoal's own SVD starts from the R of a QR factorisation.
bool svd_starts_with_qr(const job& work);

/// Whether it is an SPD solve that the GPU's vendor does so fast that each further launch shows.
bool is_bound_by_launches(const wave& w);
/// As `run_square` and then `record`, with the small steps joined.
void run_spd_in_few_launches(wave& w, const record_statuses& record);

void run_square(wave& w);
void run_determinant(wave& w);
void run_eigh(wave& w);
void run_svd(wave& w);
void run_qr(wave& w);
void run_lstsq(wave& w);
void run_compressed_lstsq(wave& w);

}  // namespace shoal::detail::staged
