#include "batch/job.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "shoal/shoal.hpp"

namespace shoal::detail {
namespace {

/// One group works on each problem, in cubic time.
constexpr index_t max_order = 4096;
/// For the routines that hold a whole matrix at once.
constexpr index_t max_held_bytes = index_t{1} << 29;

/// The BLAS counts in 32 bits, and working copies are padded.
constexpr index_t max_vendor_side = 2000000000;

}  // namespace

operand operand_of(const any_batch& v) {
  // An empty operand may be a null pointer, which no offset may be added to.
  if (v.rows == 0 || v.cols == 0) return {v.data, 0, 0, 0};
  return {v.data, v.count > 1 ? v.batch_stride : 0, v.row_stride, v.col_stride};
}

bool job::is_long() const {
  return is_tall_lstsq() && real_type(type) == scalar_type::f32 && args.m > float_segment_rows;
}

matrix_size job::x_size() const {
  if (what == routine::det) return {1, 1};
  if (is_qr() || is_spectral()) return {args.m, shorter_side()};
  const bool factor = what == routine::cholesky || what == routine::lu_factor || changes_factor();
  return {args.n, factor ? args.n : args.k};
}

matrix_size job::y_size() const {
  if (is_qr() || what == routine::svd) return {shorter_side(), args.n};
  if (what == routine::lstsq) return {1, args.k};
  return {args.estimates ? 1 : 0, 1};
}

bool job::needs_vendor_spectrum() const {
  return what == routine::eigh && way == route::vendor && args.n > most_reduced_order;
}

bool job::fits_one_group() const {
  return shorter_side() <= max_order &&
         (is_tall_lstsq() ||
          longer_side() <= max_held_bytes / bytes_of(type) / std::max<index_t>(shorter_side(), 1));
}

bool job::can_compress() const {
  // Past this, a factor does not fit a warp's registers.
  return is_tall_lstsq() && args.n >= 1 && args.n <= 32 && args.k <= 8;
}

bool job::shares_matrix() const {
  return is_square() && what != routine::det && args.problems > 1 && args.a.batch_stride == 0 &&
         (what != routine::lu_solve || args.indices.batch_stride == 0);
}

void job::settle_route(std::string_view missing) {
  if (!missing.empty() || changes_factor()) way = route::direct;
  if (way == route::direct && !fits_one_group()) {
    refuse_size("its shorter side to be at most " + std::to_string(max_order) + " and at most " +
                std::to_string(max_held_bytes >> 20) + " MiB a matrix" +
                (missing.empty() ? "" : ", because " + std::string(missing)));
  }
  if ((way == route::blocked || way == route::vendor) && longer_side() > max_vendor_side - args.k) {
    refuse_size("each side, with the right-hand sides added, to be at most " +
                std::to_string(max_vendor_side));
  }
}

void job::refuse_size(const std::string& expected) const {
  throw error("shoal::" + std::string(name(what)) + ": the matrix is " + std::to_string(args.m) +
              " x " + std::to_string(args.n) + "; expected " + expected);
}

job make_job(routine what, const job_operands& operands) {
  const bool real = operands.a.type == real_type(operands.a.type);
  job made{what == routine::solve_hermitian && real ? routine::solve_symmetric : what,
           operands.a.type,
           {.a = operand_of(operands.a),
            .b = operand_of(operands.b),
            .x = operand_of(operands.x),
            .y = operand_of(operands.y),
            .m = operands.a.rows,
            .n = operands.a.cols,
            .k = operands.b.cols,
            .problems = operands.a.count,
            .chunks = 1,
            .chunk_width = operands.b.cols,
            .statuses = operands.statuses,
            .ranks = operands.ranks,
            .rcond = operands.rcond,
            .indices = operand_of(operands.indices),
            .values = operand_of(operands.values),
            .workspace = nullptr,
            .workspace_bytes = 0,
            .estimates = operands.estimates,
            .only_pending = false}};
  if (arguments& args = made.args; what == routine::svd && args.m < args.n) {
    // The transpose is vh^T diag(s) u^T.
    std::swap(args.m, args.n);
    std::swap(args.x, args.y);
    for (operand* o : {&args.a, &args.x, &args.y}) *o = transposed(*o);
  }
  return made;
}

void submit(executor where, const job& work) {
  if (work.what == routine::inv || work.what == routine::pinv) {
    submit_inverse(where, work);
  } else if (where.on_gpu()) {
    cuda::run(work, where);
  } else {
    host::run(work, where);
  }
}

void set_chunks(arguments& args, index_t width) {
  args.chunks = std::max<index_t>(ceil_div(args.k, width), 1);
  args.chunk_width = ceil_div(args.k, args.chunks);
}

index_t workspace_chunk_width(const job& work) {
  return std::max<index_t>(std::min(work.args.m, work.args.n), 8);
}

index_t workspace_bytes(const job& work, footprint mesh) {
  const index_t m = work.args.m;
  const index_t n = work.args.n;
  const index_t k = work.args.chunk_width;
  if (work.what == routine::cholesky) return cholesky_bytes(mesh, n);
  if (work.what == routine::lu_factor || work.what == routine::det) return lu_bytes(mesh, n, n);
  if (work.changes_factor()) return cholesky_update_bytes(mesh, n);
  if (work.is_spectral()) return round_robin_bytes(mesh.lanes, mesh.scalar_bytes, m, n);
  if (work.is_indefinite())
    return square_system_bytes<indefinite_solver<symmetry::symmetric>>(mesh, n, k);
  if (work.what == routine::lu_solve) return lu_solve_bytes(mesh, n, k);
  if (work.what == routine::solve) return square_system_bytes<general_solver>(mesh, n, k);
  if (work.is_square()) return square_system_bytes<spd_solver>(mesh, n, k);
  if (work.what == routine::pivoted_qr) return pivoted_qr_bytes(mesh, m, n);
  if (work.what == routine::qr) return qr_bytes(mesh, m, n);
  if (!work.is_tall_lstsq()) return wide_lstsq_bytes(mesh, m, n, k);
  footprint kept = mesh;
  if (work.is_long()) kept.scalar_bytes *= 2;
  return tall_lstsq_bytes(mesh, kept, m, n, k);
}

std::string_view name(scalar_type type) {
  static constexpr std::array names{"float",           "double", "complex<float>",
                                    "complex<double>", "int",    "index_t"};
  return names.at(static_cast<std::size_t>(type));
}

std::string_view name(routine what) {
  static constexpr std::array names{"cholesky",
                                    "solve_spd",
                                    "cholesky_solve",
                                    "solve_triangular",
                                    "solve_triangular",
                                    "lu_factor",
                                    "solve",
                                    "lu_solve",
                                    "qr",
                                    "pivoted_qr",
                                    "lstsq",
                                    "solve_symmetric",
                                    "solve_hermitian",
                                    "inv",
                                    "det",
                                    "cholesky_update",
                                    "cholesky_downdate",
                                    "eigh",
                                    "svd",
                                    "pinv"};
  return names.at(static_cast<std::size_t>(what));
}

std::string_view name(route way) {
  static constexpr std::array names{"automatic", "direct", "blocked", "vendor", "compressed"};
  return names.at(static_cast<std::size_t>(way));
}

}  // namespace shoal::detail
