// A scope is a group and a kind of storage for `user_kernel`, ready to be emulated or launched.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/emulator.hpp"
#include "support/user_kernel.hpp"

namespace shoal::testing {

struct scope {
  using kernel = void (*)(const detail::arguments&, block_scratch&);

  std::string name;
  scalar_type type;
  std::string group_text;  ///< An expression for NVRTC, which may use `scratch`.
  std::string storage_text;
  int lanes;
  bool diverges;
  bool in_workspace;
  std::array<index_t, 3> fixed_sizes;  ///< m, n and k; all zero unless they are fixed.
  std::array<kernel, calls> emulated;  ///< By routine; null where the sizes do not suit it.
  index_t (*workspace_bytes)(call, const detail::arguments&);

  int threads() const { return lanes > detail::warp_size ? lanes : detail::warp_size; }
  index_t blocks(index_t problems) const { return detail::ceil_div(problems, threads() / lanes); }
};

/// Defined by scope_list.cpp, which the build compiles once for each type.
template <class T>
std::vector<scope> scopes_of(scalar_type type);

/// `user_kernel` for one routine, as source text with the entry point `user`.
std::string user_source(const scope& s, routine what);

}  // namespace shoal::testing
