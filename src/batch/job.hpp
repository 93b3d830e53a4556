// A checked batched call, as the back ends receive it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "shoal/batch.hpp"
#include "shoal/core/tile.hpp"
#include "shoal/kernels/arguments.hpp"

namespace shoal::detail {

/// How a job is done. All but `direct` are staged: they work on copies, in steps.
enum class route {
  automatic,   ///< The back end chooses.
  direct,      ///< One group for each problem, on the caller's memory.
  blocked,     ///< Panels of our own and the vendor's products, on many problems at once.
  vendor,      ///< cuSOLVER or LAPACK, on one problem after another.
  compressed,  ///< Very tall least squares: many groups reduce the rows of each problem.
};

struct matrix_size {
  index_t rows, cols;
};

/// An SVD has m >= n. A new field that bears on the choice of kernels belongs in `are_alike`.
struct job {
  routine what;
  scalar_type type;
  arguments args;
  route way = route::automatic;

  index_t shorter_side() const { return lesser(args.m, args.n); }
  index_t longer_side() const { return greater(args.m, args.n); }

  bool is_tall_lstsq() const { return what == routine::lstsq && args.m >= args.n; }
  bool is_qr() const { return what == routine::qr || what == routine::pivoted_qr; }
  bool is_spectral() const { return what == routine::eigh || what == routine::svd; }
  /// Whether it factors a square matrix into triangles, or is given them.
  bool is_square() const {
    return what != routine::lstsq && what != routine::pinv && !is_qr() && !is_spectral();
  }
  bool factors_by_lu() const {
    return what == routine::lu_factor || what == routine::solve || what == routine::det;
  }
  bool is_indefinite() const {
    return what == routine::solve_symmetric || what == routine::solve_hermitian;
  }
  bool changes_factor() const {
    return what == routine::cholesky_update || what == routine::cholesky_downdate;
  }
  /// Of the results x and y.
  matrix_size x_size() const;
  matrix_size y_size() const;
  /// Whether its route, once settled, takes cuSOLVER's eigenvalues on the GPU.
  bool needs_vendor_spectrum() const;
  /// Whether least squares merges float factors in double precision.
  bool is_long() const;
  /// Whether the direct route can take it.
  bool fits_one_group() const;
  bool can_compress() const;
  /// Whether several square problems have one matrix, which the staged routes factor once.
  bool shares_matrix() const;

  /// Falls back on the direct route if `way` needs a library that is `missing`, and refuses sizes
  /// past the limits.
  void settle_route(std::string_view missing);
  [[noreturn]] void refuse_size(const std::string& expected) const;
};

/// Up to this order, Shoal's own eigenvalues and singular values are by Jacobi's method on any
/// route.
inline constexpr index_t most_rotated_order = 32;
/// Up to this one the GPU does without cuSOLVER's. In CUDA 13.0, cuSOLVER's syevd fails on some
/// small float matrices, or loses orthogonality.
inline constexpr index_t most_reduced_order = 256;

/// The operands of a job. Those that a routine lacks stay empty; rss is a batch of rows.
struct job_operands {
  any_batch a = {}, b = {}, x = {}, y = {};
  status* statuses = nullptr;
  int* ranks = nullptr;
  double rcond = default_rcond;
  any_batch indices = {};
  bool estimates = false;  ///< Whether y takes one real: a condition estimate or a logarithm.
  any_batch values = {};
};

/// A batch of one has no batch stride, and an empty one no strides at all.
operand operand_of(const any_batch& v);

inline operand transposed(const operand& o) {
  return {o.data, o.batch_stride, o.col_stride, o.row_stride};
}

job make_job(routine what, const job_operands& operands);

/// Runs a job on its back end.
void submit(executor where, const job& work);
/// `inv` and `pinv`, which become other jobs.
void submit_inverse(executor where, const job& work);

/// Cuts the right-hand sides into equal chunks of at most `width` columns.
void set_chunks(arguments& args, index_t width);

/// The chunk width for kernels that work in memory: wide enough to repay each chunk's
/// factorisation.
index_t workspace_chunk_width(const job& work);

/// The workspace of one group, for scalars of `scalar_bytes` on the given mesh.
index_t workspace_bytes(const job& work, footprint mesh);

/// The workspace that a whole call may take, unless one problem alone needs more.
inline constexpr index_t workspace_budget = index_t{60} << 20;

constexpr index_t bytes_of(scalar_type type) {
  return type == scalar_type::f32 || type == scalar_type::i32 ? 4
         : type == scalar_type::c128                          ? 16
                                                              : 8;
}
constexpr scalar_type real_type(scalar_type type) {
  if (type == scalar_type::c64) return scalar_type::f32;
  return type == scalar_type::c128 ? scalar_type::f64 : type;
}

constexpr scalar_type widened_type(scalar_type type) {
  return type == real_type(type) ? scalar_type::f64 : scalar_type::c128;
}

/// Calls `use` with a value of the given type.
template <class Use>
auto with_scalar(scalar_type type, Use use) {
  if (type == scalar_type::f32) return use(float{});
  if (type == scalar_type::f64) return use(double{});
  if (type == scalar_type::c64) return use(complex<float>{});
  return use(complex<double>{});
}

std::string_view name(scalar_type type);
std::string_view name(routine what);
std::string_view name(route way);

}  // namespace shoal::detail
