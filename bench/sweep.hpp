// Running many rows in turn and judging them, whichever machine measures them.
#pragma once

#include <functional>

#include "report.hpp"
#include "rows.hpp"

namespace shoal::bench {

/// Adds `measure(i)` for each row i to the current table, labelled with its shape. A row that
/// throws becomes one of the report's failures, and the rest go on. Then lists the rows whose
/// "floors" exceed their "target", if the table has floors, and those whose "speed_up" is below 1.
void sweep(const std::vector<row>& rows,
           const std::function<std::vector<figure>(std::size_t)>& measure, report& out);

}  // namespace shoal::bench
