// Streams lists of matrices of mixed sizes, as many whole problems at a time as the budget takes.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "streaming.hpp"

namespace shoal::python {

/// A batch of one for each problem, all of one type.
using matrix_list = std::vector<detail::any_batch>;

struct listed_operands {
  matrix_list a, b, x;
  std::vector<detail::any_batch> results;  ///< Each is a packed batch over the problems.
};

/// `body` gets some of the problems, where it runs.
void stream_lists(streaming& pipeline, const listed_operands& all,
                  const std::function<void(executor, const listed_operands&)>& body);

}  // namespace shoal::python
