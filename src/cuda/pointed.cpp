#include "cuda/pointed.hpp"

#include <algorithm>
#include <array>

#include "batch/pointers.hpp"
#include "cuda/launcher.hpp"
#include "cuda/route.hpp"

namespace shoal::detail::cuda {
namespace {

/// Turns an ordinary kernel into its namesake in steps/pointed.hpp, if it has one.
bool follow_pointers(kernel_spec& spec) {
  static constexpr std::string_view prefix = "pointed_";
  static constexpr auto names = std::to_array<std::string_view>(
      {"pointed_cholesky", "pointed_lu_factor", "pointed_qr", "pointed_solve", "pointed_solve_spd",
       "pointed_solve_lower", "pointed_solve_upper", "pointed_cholesky_solve", "pointed_lu_solve",
       "pointed_try_lstsq", "pointed_tall_lstsq", "pointed_wide_lstsq"});
  const auto* const found = std::ranges::find(
      names, spec.kernel, [](std::string_view name) { return name.substr(prefix.size()); });
  if (found == names.end()) return false;
  spec.kernel = *found;
  spec.header = "steps/pointed";
  // The host cannot see how the matrices are aligned.
  for (layout_spec& layout : spec.layouts) layout.alignment = 0;
  return true;
}

}  // namespace

std::optional<schedule> pointed_schedule(const job& work, const device_limits& device) {
  const bool has_sides =
      work.what != routine::cholesky && work.what != routine::lu_factor && !work.is_qr();
  if (has_sides && (work.args.k == 0 || work.args.k > register_chunk_width)) return std::nullopt;
  std::optional<plan> p = register_plan(work, device.architecture);
  if (!p || preferred_route(work, true) != route::direct) return std::nullopt;
  p->mirrored = false;  // That would move the arrays' addresses, not the matrices'.
  p->prefetches = false;
  schedule steps(work, device, p);
  const bool followed = steps.fast && !steps.merge && follow_pointers(*steps.fast) &&
                        (!steps.general || follow_pointers(*steps.general));
  return followed ? std::optional(steps) : std::nullopt;
}

bool run_pointed(const job& work, executor where) {
  const context_scope scope(where.device());
  modules& loaded = modules::of(scope);
  const auto steps = pointed_schedule(work, loaded.device());
  if (steps) launcher(scope, loaded, *steps).run(scope, work, where);
  return steps.has_value();
}

}  // namespace shoal::detail::cuda
