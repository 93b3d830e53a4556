// What the library finds on this machine, in words.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace shoal::detail {

/// Labels with their texts.
using facts = std::vector<std::pair<std::string, std::string>>;

/// Loads every library that the back ends use.
facts describe();

}  // namespace shoal::detail
