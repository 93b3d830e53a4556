#include "staged/qr_teams.hpp"

#include "shoal/steps/qr_teams.hpp"

namespace shoal::detail::staged {
namespace {

constexpr index_t widest_panel = 64;
constexpr index_t narrowest_panel = 8;
/// Panels grow this narrow to let all the teams of a wave work at once.
constexpr index_t narrowest_for_more_teams = 16;
/// With fewer rows, a member adds more to the barrier and the sums than it takes off the others.
constexpr index_t least_rows_each = 64;

index_t rows_in_member(const team_limits& limits, index_t row_bytes) {
  return qr_in_teams::rows_within(limits.bytes / greater<index_t>(row_bytes, 1));
}

}  // namespace

index_t most_team_rows(const team_limits& limits, index_t scalar_bytes) {
  return limits.blocks * rows_in_member(limits, narrowest_panel * scalar_bytes);
}

std::optional<team_plan> plan_teams(const team_limits& limits, const matrices& a,
                                    index_t problems) {
  for (index_t width = widest_panel; width >= narrowest_panel; width /= 2) {
    const index_t held = rows_in_member(limits, lesser(width, a.cols) * a.element_bytes);
    const index_t teams = width > narrowest_for_more_teams ? problems : 1;
    if (held <= 0 || a.rows > held * (limits.blocks / teams)) continue;
    const index_t useful = lesser(ceil_div(a.rows, least_rows_each), limits.blocks / problems);
    return team_plan{width, greater(ceil_div(a.rows, held), useful)};
  }
  return std::nullopt;
}

}  // namespace shoal::detail::staged
