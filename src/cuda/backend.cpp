#include "cuda/backend.hpp"

#include "cuda/compiler.hpp"
#include "cuda/cusparse.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/engine.hpp"
#include "cuda/recent_launchers.hpp"
#include "cuda/route.hpp"
#include "cuda/vendor.hpp"

namespace shoal::detail::cuda {
namespace {

/// Why a route cannot be taken, or nothing if it can.
std::string_view missing_library(route way) {
  if (way != route::blocked && way != route::vendor) return {};
  const std::string_view blas = load_attempt<cublas_api>::once().failure;
  return blas.empty() && way == route::vendor ? load_attempt<cusolver_api>::once().failure : blas;
}

}  // namespace

void run(const job& asked, executor where) {
  const context_scope scope(where.device());
  if (asked.args.problems == 0) return;
  recent_launchers& recent = recent_launchers::of_this_thread();
  if (const launcher* known = recent.find(scope, asked)) return known->run(scope, asked, where);

  job work = asked;
  modules& loaded = modules::of(scope);
  const auto in_registers = register_plan(work, loaded.device().architecture);
  if (work.way == route::automatic) {
    work.way = preferred_route(work, in_registers.has_value());
    if (work.way == route::vendor && !missing_library(work.way).empty()) work.way = route::blocked;
  }
  work.settle_route(missing_library(work.way));
  if (work.needs_vendor_spectrum() && !where.prepares_only() && is_capturing(where.device())) {
    work.refuse_size("an order of at most " + std::to_string(largest_reduced(work.args.problems)) +
                     " in a CUDA graph, because cuSOLVER waits for the stream");
  }
  if (work.way != route::direct) return run_staged(scope, work, where);
  const launcher kernels(scope, loaded, schedule(work, loaded.device(), in_registers));
  recent.add(scope, asked, kernels);
  kernels.run(scope, work, where);
}

void describe(facts& found) {
  const auto attempt = [&](const char* label, auto find) {
    try {
      found.emplace_back(label, find());
    } catch (const error& e) {
      found.emplace_back(label, e.what());
    }
  };
  const auto loaded = [](const std::string& failure) {
    return failure.empty() ? "found" : failure;
  };
  const std::string& no_driver = load_attempt<driver_api>::once().failure;
  attempt("GPU", [&] { return no_driver.empty() ? name(gpu{}) : "none: " + no_driver; });
  attempt("NVRTC", [] { return "found, version " + compiler_version(); });
  found.emplace_back("cuBLAS", loaded(load_attempt<cublas_api>::once().failure));
  found.emplace_back("cuSOLVER", loaded(load_attempt<cusolver_api>::once().failure));
  found.emplace_back("cuSPARSE", loaded(load_attempt<cusparse_api>::once().failure));
  found.emplace_back("cache folder", disk_cache::default_folder().string());
}

}  // namespace shoal::detail::cuda
