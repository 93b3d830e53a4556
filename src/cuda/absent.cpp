// The CUDA back end of a build without a CUDA toolkit: every use is an error that says so.
#include "batch/mixed.hpp"
#include "batch/pointers.hpp"
#include "cuda/backend.hpp"
#include "cuda/chunked_copy.hpp"
#include "cuda/sparse.hpp"
#include "shoal/device_array.hpp"
#include "streaming/device.hpp"

namespace shoal {
namespace {

[[noreturn]] void refuse() {
  throw error("shoal: no GPU is available: this build was made without a CUDA toolkit");
}

}  // namespace

bool gpu_available() { return false; }
std::string name(gpu /*device*/) { refuse(); }
void synchronize(gpu /*device*/) { refuse(); }

namespace detail {

allocation allocate(gpu /*device*/, std::size_t /*count*/, std::size_t /*element_bytes*/) {
  refuse();
}
void release(const allocation& /*memory*/) noexcept {}
void copy(gpu /*device*/, transfer /*way*/, const void* /*from*/, std::size_t /*from_bytes*/,
          void* /*to*/, std::size_t /*to_bytes*/) {
  refuse();
}

void cuda::run(const job& /*asked*/, executor /*where*/) { refuse(); }
void cuda::run_steps(executor /*where*/, const std::function<void(staged::engine&)>& /*steps*/) {
  refuse();
}
void cuda::run_mixed(staged::runner& /*on*/, const mixed_job& /*work*/) { refuse(); }
bool cuda::run_pointed(const job& /*work*/, executor /*where*/) { refuse(); }
void cuda::copy_in_chunks(executor /*where*/, const streaming::copy_job& /*work*/) { refuse(); }
void cuda::run_sparse(const staged::sparse_job& /*work*/, executor /*where*/) { refuse(); }
std::unique_ptr<streaming::device> cuda::open_streaming_device(gpu /*on*/,
                                                               std::string_view /*routine_name*/) {
  refuse();
}
bool cuda::is_being_captured(gpu /*device*/) { refuse(); }
void cuda::describe(facts& found) {
  found.emplace_back("GPU", "none: this build was made without a CUDA toolkit");
}
std::size_t cuda::first_unreachable(std::span<const void* const> /*addresses*/, gpu /*device*/) {
  refuse();
}
bool cuda::host_can_reach(const void* /*data*/) { return true; }

}  // namespace detail
}  // namespace shoal
