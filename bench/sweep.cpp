#include "sweep.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <sstream>

namespace shoal::bench {
namespace {

/// NaN if it is missing, which no comparison takes for a finding.
double value_of(const std::vector<figure>& figures, std::string_view key) {
  const auto found = std::ranges::find(figures, key, &figure::key);
  return found == figures.end() ? NAN : found->value;
}

template <class... Parts>
std::string words(const Parts&... parts) {
  std::ostringstream text;
  text.precision(3);
  (text << ... << parts);
  return text.str();
}

std::vector<label> labels_of(const row& r) {
  return {{"routine", std::string(detail::name(r.what))},
          {"type", short_name(r.type)},
          {"order", r.order == layout::row_major ? "row" : "col"},
          {"series", r.has_chosen_batch ? "batches" : "sizes"},
          {"m", r.m},
          {"n", r.n},
          {"k", r.k},
          {"batch", r.count}};
}

}  // namespace

void sweep(const std::vector<row>& rows,
           const std::function<std::vector<figure>(std::size_t)>& measure, report& out) {
  std::vector<finding> cliffs;
  std::vector<finding> losses;
  bool has_floors = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string name = rows[i].name();
    std::vector<figure> figures;
    try {
      figures = measure(i);
    } catch (const std::exception& e) {
      out.fail(name, e.what());
      continue;
    }
    out.add(name, figures, labels_of(rows[i]));

    const double floors = value_of(figures, "floors");
    const double bound = value_of(figures, "target");
    const double speed_up = value_of(figures, "speed_up");
    has_floors = has_floors || !std::isnan(floors);
    if (floors > bound) cliffs.push_back({name, words(floors, " floors; the bound is ", bound)});
    if (speed_up < 1) losses.push_back({name, words(1 / speed_up, " times the peer's time")});
  }
  if (has_floors) out.list("cliffs", cliffs);
  out.list("losses", losses);
  out.list_failures();
}

}  // namespace shoal::bench
