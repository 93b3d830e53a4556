// The ways to run a routine. One suite of tests runs on all of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reference/host_batch.hpp"

namespace shoal::testing {

using detail::routine;
using reference::layout;
using reference::matrix;
using reference::scalar_type;

inline bool is_qr(routine what) { return what == routine::qr || what == routine::pivoted_qr; }
inline bool has_sides(routine what) {
  using enum routine;
  return what != cholesky && what != lu_factor && what != inv && what != det && what != eigh &&
         what != svd && what != pinv && !is_qr(what);
}

using index_list = std::vector<int>;

struct request {
  routine what;
  std::vector<matrix> a;
  std::vector<matrix> b = {};
  layout order = layout::row_major;
  double rcond = default_rcond;
  bool in_place = false;   ///< The first result overwrites b, or a if it is no solution.
  bool estimates = false;  ///< The condition number, or with det the logarithm.
  bool shares_a = false;   ///< All problems read the first a, and the first pivots.
  std::vector<index_list> pivots = {};  ///< For lu_solve. Left empty, they swap nothing.
};

struct answer {
  std::vector<matrix>
      x;  ///< The solution, l, lu, q, u, v, an inverse, or a determinant or its sign.
  std::vector<matrix> y;  ///< r, vh, rss as a row, the condition estimate or the logarithm.
  std::vector<int> ranks;
  std::vector<status> statuses;
  std::vector<index_list> indices = {};  ///< Pivots or permutations.
  std::vector<matrix> values = {};       ///< Eigenvalues or singular values.
};

struct backend {
  std::string name;
  scalar_type type;
  bool on_gpu;
  /// Whether it takes a routine at m x n with k right-hand sides.
  std::function<bool(routine, index_t m, index_t n, index_t k)> takes;
  /// Runs on operands that are already where the back end works.
  std::function<void(routine, const detail::job_operands&)> run;
  /// Above 1, it runs that many times, each in another way, and must give the same bits.
  int runs = 1;
  bool row_major_only = false;
  /// Whether even the smallest problems may go to LAPACK or cuSOLVER.
  bool may_call_vendor = false;
  /// Whether it has the routines that follow lstsq. They are slow to compile for every scope.
  bool has_toolbox = true;

  layout layout_for(layout wish) const { return row_major_only ? layout::row_major : wish; }

  /// Also checks that inputs and the gaps between results are left alone.
  answer solve(const request& asked) const;
  answer solve(routine what, const matrix& a, const matrix& b = {}) const;
};

std::ostream& operator<<(std::ostream& out, const backend& b);

/// The batched API on the CPU and the GPU, in each type.
const std::vector<backend>& batched_backends();
const backend& cpu_backend(scalar_type type);
inline constexpr scalar_type all_types[] = {scalar_type::f32, scalar_type::f64, scalar_type::c64,
                                            scalar_type::c128};
/// The same, held to one route.
std::vector<backend> backends_on(detail::route way, std::span<const scalar_type> types = all_types);
/// The in-kernel routines at each scope, storage and type, emulated and on the GPU.
const std::vector<backend>& in_kernel_backends();
/// The same with compile-time sizes, each of which takes one shape.
const std::vector<backend>& fixed_size_backends();

inline constexpr layout all_layouts[] = {layout::row_major,   layout::col_major,
                                         layout::padded_rows, layout::padded_cols,
                                         layout::reversed,    layout::interleaved};

}  // namespace shoal::testing
