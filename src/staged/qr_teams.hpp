// How teams of blocks share the panels of a matrix that is too large for the relay.
#pragma once

#include <optional>

#include "staged/factorisations.hpp"

namespace shoal::detail::staged {

struct team_plan {
  index_t width;    ///< Of a panel.
  index_t members;  ///< In the team of one problem.
};

/// The longest column that the narrowest panel can have.
index_t most_team_rows(const team_limits& limits, index_t scalar_bytes);

/// None if even a narrow panel does not fit.
std::optional<team_plan> plan_teams(const team_limits& limits, const matrices& a, index_t problems);

}  // namespace shoal::detail::staged
