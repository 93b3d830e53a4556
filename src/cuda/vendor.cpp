#include "cuda/vendor.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "shoal/check.hpp"

namespace shoal::detail::cuda {
namespace {

struct stock {
  std::mutex guard;
  std::multimap<unsigned long long, vendor_handles::set> idle;  ///< By context.

  static stock& shared() {
    static stock one;
    return one;
  }
};

/// A call that fails can leave a handle behind, which must not be kept.
template <class Create>
void* made_by(const Create& create) {
  void* handle = nullptr;
  create(&handle);
  return handle;
}

}  // namespace

const cublas_api& cublas() { return loaded_api<cublas_api>(); }

const cusolver_api& cusolver() {
  // pip's copy finds cuBLAS only if that is loaded already.
  cublas();
  return loaded_api<cusolver_api>();
}

std::string cublas_api::words(int code) {
  const auto text = [&](const char* function) {
    return std::string(
        reinterpret_cast<const char* (*)(int)>(cublas().from.symbol(function))(code));
  };
  return text("cublasGetStatusName") + ": " + text("cublasGetStatusString");
}

std::string cusolver_api::words(int code) { return cusolver_words(solver_status{code}); }

vendor_handles::vendor_handles(const context_scope& scope, gpu device)
    : context_(scope.id()), device_(device) {}

void vendor_handles::take_from_stock() {
  if (held_.blas != nullptr || held_.solver != nullptr) return;
  stock& all = stock::shared();
  const std::scoped_lock lock(all.guard);
  // The last to come back, whose handles are the likeliest to be made and warm.
  if (const auto [first, last] = all.idle.equal_range(context_); first != last) {
    held_ = all.idle.extract(std::prev(last)).mapped();
  }
}

vendor_handles::~vendor_handles() {
  if (held_.blas == nullptr && held_.solver == nullptr) return;
  stock& all = stock::shared();
  const std::scoped_lock lock(all.guard);
  all.idle.emplace(context_, held_);
}

void* vendor_handles::blas() {
  take_from_stock();
  if (held_.blas == nullptr) {
    const relaxed_capture relaxed;
    held_.blas = made_by(cublas().create);
  }
  if (!std::exchange(blas_ready_, true)) cublas().set_stream(held_.blas, device_.stream);
  return held_.blas;
}

void* vendor_handles::solver() {
  take_from_stock();
  if (held_.solver == nullptr) {
    const relaxed_capture relaxed;
    if (held_.parameters == nullptr) held_.parameters = made_by(cusolver().create_parameters);
    held_.solver = made_by(cusolver().create);
  }
  if (!std::exchange(solver_ready_, true)) cusolver().set_stream(held_.solver, device_.stream);
  return held_.solver;
}

}  // namespace shoal::detail::cuda
