#include "batch/describe.hpp"

#include "cpu/backend.hpp"
#include "cpu/engine.hpp"
#include "cpu/threads.hpp"
#include "cuda/backend.hpp"

namespace shoal::detail {

facts describe() {
  const std::string_view missing = host::lapack_failure();
  facts found{{"CPU", std::string(host::instruction_set()) + ", " +
                          std::to_string(host::max_threads()) + " threads"},
              {"LAPACK", missing.empty() ? "found" : std::string(missing)}};
  cuda::describe(found);
  return found;
}

}  // namespace shoal::detail
