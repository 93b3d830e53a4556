#include "cuda/engine.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "cuda/backend.hpp"
#include "cuda/launcher.hpp"
#include "cuda/qr_relay.hpp"
#include "cuda/scratch.hpp"
#include "cuda/vendor.hpp"
#include "shoal/device_array.hpp"
#include "staged/routines.hpp"

namespace shoal::detail::cuda {
namespace {

using staged::any_scalar;
using staged::batch_of;

int operation(const staged::blas_matrix& m) {
  if (m.operation == 'N') return blas_constants::plain;
  return m.operation == 'T' ? blas_constants::transposed : blas_constants::adjoint;
}

/// A cooperative launch starts only when all its blocks fit, so it leaves room for other streams:
/// half of each multiprocessor, or if one block fills that, an eighth of them.
index_t most_blocks_together(const device_limits& device, int resident_on_each) {
  const index_t all = device.multiprocessors;
  return std::max(resident_on_each / 2 * all, all - all / 8);
}

/// cuBLAS shares a long sum among blocks only in a single product. In a batch each tile of a result
/// gets one block, which may leave most of the GPU idle. Its batched kernels also take twice as
/// long over a very tall complex result, and gain little on a real one.
bool is_quicker_singly(const device_limits& device, index_t count, const staged::product& p) {
  constexpr index_t tile_side = 64;
  constexpr index_t terms_for_a_call = 2048;
  constexpr index_t rows_for_a_call = 16384;
  const index_t tiles = count * ceil_div(p.m, tile_side) * ceil_div(p.n, tile_side);
  return (tiles < device.multiprocessors && p.k > count * terms_for_a_call) ||
         p.m > count * rows_for_a_call;
}

class engine final : public staged::engine {
 public:
  engine(const context_scope& scope, executor where)
      : scope_(scope),
        where_(where),
        loaded_(modules::of(scope)),
        handles_(scope, where.device()) {}

  std::shared_ptr<void> allocate(index_t bytes) override {
    return allocate_scratch(scope_, where_.device(), runs() ? bytes : 0);
  }

  void clear(void* data, index_t bytes) override {
    if (data != nullptr) driver().fill_bytes(address_of(data), 0, bytes, stream());
  }

  void launch(const staged::any_step& work, index_t problems) override {
    if (work.parts == 0) return;
    const kernel_spec spec = step_kernel(work);
    CUfunction function = loaded_.function(spec);
    if (!runs()) return;

    const device_limits& device = loaded_.device();
    const index_t group_bytes = work.needs_workspace() ? work.group_bytes : 0;
    const index_t block_bytes = group_bytes * (spec.threads / spec.lanes);
    const bool shared = block_bytes <= device.shared_room();
    const index_t shared_bytes = shared ? block_bytes : 0;
    index_t blocks =
        std::min(ceil_div(problems * work.parts, spec.threads / spec.lanes), index_t{1} << 20);
    if (work.spans_grid || !shared) {
      int each = 0;
      driver().resident_blocks(&each, function, spec.threads, shared_bytes);
      blocks = std::min(blocks, work.spans_grid ? most_blocks_together(device, each)
                                                : each * index_t{device.multiprocessors});
    }
    if (!shared) blocks = std::clamp<index_t>(work.most_workspace_bytes / block_bytes, 1, blocks);
    const auto memory = allocate(shared ? 0 : blocks * block_bytes);
    step_launch shape{problems, work.parts, memory.get(), group_bytes};
    std::array<void*, 2> parameters{const_cast<void*>(work.arguments), &shape};
    if (work.spans_grid) {
      driver().launch_together(function, blocks, 1, 1, spec.threads, 1, 1, shared_bytes, stream(),
                               parameters.data());
    } else {
      driver().launch(function, blocks, 1, 1, spec.threads, 1, 1, shared_bytes, stream(),
                      parameters.data(), nullptr);
    }
  }

  void run_directly(const job& work) override { cuda::run_directly(scope_, work, where_); }

  bool has_blas() const override { return load_attempt<cublas_api>::once().api.has_value(); }

  void multiply(batch_of each, const staged::product& p) override {
    void* const handle = blas();
    if (!runs()) return;
    const index_t together = is_quicker_singly(loaded_.device(), each.count, p) ? 1 : each.count;
    for (index_t i = 0; i < each.count; i += together) {
      cublas().gemm.at(static_cast<std::size_t>(each.type))(
          handle, operation(p.a), operation(p.b), p.m, p.n, p.k,
          any_scalar(each.type, p.alpha).data(), p.a.of(each.type, i), p.a.leading,
          p.a.batch_stride, p.b.of(each.type, i), p.b.leading, p.b.batch_stride,
          any_scalar(each.type, p.beta).data(), p.c.of(each.type, i), p.c.leading, p.c.batch_stride,
          static_cast<int>(together));
    }
  }

  void multiply_hermitian(batch_of each, const staged::hermitian_product& p) override {
    void* const handle = blas();
    for (index_t i = 0; i < each.count && runs(); ++i) {
      cublas().herk.at(static_cast<std::size_t>(each.type))(
          handle, p.lower ? blas_constants::lower : blas_constants::upper, operation(p.a), p.n, p.k,
          any_scalar(each.type, p.alpha).data(), p.a.of(each.type, i), p.a.leading,
          any_scalar(each.type, p.beta).data(), p.c.of(each.type, i), p.c.leading);
    }
  }

  void solve(batch_of each, const staged::triangular_system& s) override {
    using is = blas_constants;
    void* const handle = blas();
    for (index_t i = 0; i < each.count && runs(); ++i) {
      cublas().trsm.at(static_cast<std::size_t>(each.type))(
          handle, s.from_right ? is::right : is::left, s.lower ? is::lower : is::upper,
          operation(s.t), s.unit ? is::unit : is::non_unit, s.n, s.k,
          any_scalar(each.type, 1).data(), s.t.of(each.type, i), s.t.leading, s.b.of(each.type, i),
          s.b.leading);
    }
  }

  void factor_cholesky(batch_of each, const matrices& a, int* failed) override {
    const auto leading = [&](index_t i) {
      return std::tuple(blas_constants::lower, a.rows, data_type(each.type), a.from_problem(i).data,
                        a.col_stride);
    };
    factor(each, cusolver().potrf_bytes, leading, cusolver().potrf, leading, failed);
  }

  void factor_lu(batch_of each, const matrices& a, const matrices& pivots, int* failed) override {
    const auto matrix = [&](index_t i) { return describe(each.type, a, i); };
    const auto with_pivots = [&](index_t i) {
      return std::tuple_cat(matrix(i), std::tuple(pivots.from_problem(i).data));
    };
    factor(each, cusolver().getrf_bytes, matrix, cusolver().getrf, with_pivots, failed);
  }

  index_t pivot_bytes() const override { return sizeof(std::int64_t); }

  void factor_qr(batch_of each, const matrices& a, const matrices& tau) override {
    if (suits_relay(each.type, a)) return relay_qr(*this, each, a, tau);
    const auto leading = [&](index_t i) {
      return std::tuple_cat(describe(each.type, a, i),
                            std::tuple(data_type(each.type), tau.from_problem(i).data));
    };
    const auto unread = allocate(each.count * index_t{sizeof(int)});
    factor(each, cusolver().geqrf_bytes, leading, cusolver().geqrf, leading,
           static_cast<int*>(unread.get()));
  }

  staged::team_limits teams_for_qr(scalar_type type, const matrices& a) const override {
    if (suits_relay(type, a)) return {};
    return {most_blocks_together(loaded_.device(), 1), loaded_.device().shared_room()};
  }

  void decompose_hermitian(batch_of each, const matrices& a, const matrices& values,
                           int* failed) override {
    const auto leading = [&](index_t i) {
      return std::tuple(blas_constants::with_vectors, blas_constants::lower, a.rows,
                        data_type(each.type), a.from_problem(i).data, a.col_stride,
                        data_type(real_type(each.type)), values.from_problem(i).data);
    };
    factor(each, cusolver().syevd_bytes, leading, cusolver().syevd, leading, failed);
  }

  bool finds_any(batch_of each, const int* flags) override {
    if (!runs()) return true;
    std::vector<int> found(each.count);
    download(where_.device(), std::span(flags, found.size()), std::span(found));
    driver().stream_synchronize(stream());
    return std::ranges::any_of(found, [](int flag) { return flag != 0; });
  }

 private:
  bool runs() const { return !where_.prepares_only(); }
  CUstream stream() const { return where_.device().stream; }

  void* blas() {
    void* const handle = handles_.blas();
    if (runs() && blas_workspace_ == nullptr) {
      blas_workspace_ = allocate(blas_workspace_bytes);
      cublas().set_workspace(handle, blas_workspace_.get(), blas_workspace_bytes);
    }
    return handle;
  }

  static std::tuple<index_t, index_t, cudaDataType, void*, index_t> describe(scalar_type type,
                                                                             const matrices& a,
                                                                             index_t i) {
    return {a.rows, a.cols, data_type(type), a.from_problem(i).data, a.col_stride};
  }

  /// Runs one of cuSOLVER's factorisations on each problem. The two functions of a problem's number
  /// give the arguments that are special to the query and to the routine.
  template <class Query, class Asked, class Routine, class Given>
  void factor(batch_of each, const Query& query, Asked asked, const Routine& routine, Given given,
              int* infos) {
    void* const handle = handles_.solver();
    if (!runs()) return;
    const auto call = [&](const auto& function, const auto& special, auto... rest) {
      std::apply(function, std::tuple_cat(std::tuple(handle, handles_.solver_parameters()), special,
                                          std::tuple(data_type(each.type), rest...)));
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(query, asked(0), &device_bytes, &host_bytes);
    const auto on_device = allocate(static_cast<index_t>(device_bytes));
    std::vector<std::byte> on_host(host_bytes);
    for (index_t i = 0; i < each.count; ++i) {
      call(routine, given(i), on_device.get(), device_bytes, on_host.data(), host_bytes, infos + i);
    }
  }

  const context_scope& scope_;
  executor where_;
  modules& loaded_;
  vendor_handles handles_;
  std::shared_ptr<void> blas_workspace_;
};

}  // namespace

void run_steps(executor where, const std::function<void(staged::engine&)>& steps) {
  const context_scope scope(where.device());
  engine gpu(scope, where);
  steps(gpu);
}

void run_staged(const context_scope& scope, const job& work, executor where) {
  engine gpu(scope, where);
  staged::run(gpu, work, 0, work.args.problems);
}

}  // namespace shoal::detail::cuda
