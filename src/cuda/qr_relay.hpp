// Shoal's own QR in place of cuSOLVER's, at the sizes where that mostly waits between columns.
#pragma once

#include "staged/engine.hpp"

namespace shoal::detail::cuda {

bool suits_relay(scalar_type type, const matrices& a);

/// As `staged::engine::factor_qr`, for column-major matrices that suit.
void relay_qr(staged::runner& on, staged::batch_of each, const matrices& a, const matrices& tau);

}  // namespace shoal::detail::cuda
