// Everything that is compiled into a kernel, and the source text that says so.
#pragma once

#include <array>
#include <compare>
#include <string>

#include "cuda/plan.hpp"
#include "staged/engine.hpp"

namespace shoal::detail::cuda {

/// An extent type: `index_t`, `fixed<value>` or `at_most<value>`.
struct extent_spec {
  enum class kind { run_time, fixed, at_most };
  kind known = kind::run_time;
  index_t value = 0;

  auto operator<=>(const extent_spec&) const = default;
};

struct layout_spec {
  extent_spec row_stride, col_stride;
  int alignment = 0;

  auto operator<=>(const layout_spec&) const = default;
};

struct kernel_spec {
  enum class driver { registers, buffered, workspace, merge, step };

  driver how = driver::registers;
  std::string_view kernel;  ///< A struct of kernels/ or steps/.
  scalar_type type = scalar_type::f32;
  int lanes = 1, height = 1, threads = 0, min_blocks = 1;
  std::array<extent_spec, 4> sizes{};    ///< m, n, k and the rows of a block.
  std::array<layout_spec, 4> layouts{};  ///< a, b, x and y.
  std::string_view form = {};            ///< A struct within `kernel`, such as "::estimating".
  std::string_view header = "kernels/square";  ///< The file of `kernel`.
  bool stays_rolled = false;                   ///< See SHOAL_STAYS_ROLLED.

  auto operator<=>(const kernel_spec&) const = default;

  std::string entry_name() const;
  std::string source() const;
};

/// Specialised for the job's type, shape and class of layout.
kernel_spec register_kernel(const job& work, const plan& p);
/// Specialised for the type and group alone.
kernel_spec workspace_kernel(const job& work, const plan& p);
kernel_spec merge_kernel(const job& work);
kernel_spec step_kernel(const staged::any_step& work);

/// Applies `plan::mirrored` to the operands' strides.
void mirror(job& work);

}  // namespace shoal::detail::cuda
