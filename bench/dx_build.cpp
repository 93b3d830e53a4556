#include "dx_build.hpp"

#include <libcusolverdx.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <array>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <regex>

#include "shoal/check.hpp"

namespace shoal::bench {
namespace {

/// The documentation advises thread execution to about 100 entries. This also admits 32 x 4.
constexpr index_t most_entries_for_a_thread = 128;
constexpr int threads_by_thread = 128;
/// A larger block leaves each thread fewer registers than it could use, and may spill.
constexpr int most_uncapped_threads = 256;

/// Calls into libmathdx take turns. Linking, which takes longer, does not.
std::mutex generating;

void require(commondxStatusType code) {
  if (code == COMMONDX_SUCCESS) return;
  std::size_t size = 0;
  commondxGetLastErrorStrSize(&size);
  std::vector<char> why(size + 1);
  commondxStatusType last = code;
  commondxGetLastErrorStr(&last, size, why.data());
  throw error(std::string("libmathdx: ") + commondxStatusToStr(code) +
              " (LIBMATHDX_LOG_LEVEL=5 says more) " + why.data());
}

template <class Handle, class Size, class Get, class Check>
std::string fetch(Handle handle, Size size, Get get, Check checked) {
  std::size_t bytes = 0;
  checked(size(handle, &bytes));
  std::string text(bytes, '\0');
  if (bytes == 0) return text;
  if constexpr (std::is_invocable_v<Get, Handle, char*>) {
    checked(get(handle, text.data()));
  } else {
    checked(get(handle, bytes, text.data()));
  }
  return text;
}

cusolverdxFunction function_for(routine what) {
  if (what == routine::solve_spd) return CUSOLVERDX_FUNCTION_POSV;
  return what == routine::solve ? CUSOLVERDX_FUNCTION_GESV_PARTIAL_PIVOT : CUSOLVERDX_FUNCTION_GELS;
}

class description {
 public:
  /// A plan of 0 threads leaves their number open.
  description(const row& r, const dx_plan& plan, int architecture) {
    require(cusolverdxCreateDescriptor(&handle_));
    owner_.reset(&handle_);
    const bool single = r.type == scalar_type::f32;
    const bool by_rows = r.order == layout::row_major;
    set(CUSOLVERDX_OPERATOR_FUNCTION, {function_for(r.what)});
    set(CUSOLVERDX_OPERATOR_SIZE, {r.m, r.n, 1});
    set(CUSOLVERDX_OPERATOR_TYPE, {CUSOLVERDX_TYPE_REAL});
    set(CUSOLVERDX_OPERATOR_PRECISION, {single ? COMMONDX_PRECISION_F32 : COMMONDX_PRECISION_F64});
    set(CUSOLVERDX_OPERATOR_SM, {10LL * architecture});
    set(CUSOLVERDX_OPERATOR_API, {CUSOLVERDX_API_SMEM});
    set(CUSOLVERDX_OPERATOR_ARRANGEMENT,
        {by_rows ? CUSOLVERDX_ARRANGEMENT_ROW_MAJOR : CUSOLVERDX_ARRANGEMENT_COL_MAJOR,
         CUSOLVERDX_ARRANGEMENT_COL_MAJOR});
    if (r.what == routine::solve_spd) {
      set(CUSOLVERDX_OPERATOR_FILL_MODE, {CUSOLVERDX_FILL_MODE_LOWER});
    }
    set(CUSOLVERDX_OPERATOR_EXECUTION,
        {plan.by_thread ? COMMONDX_EXECUTION_THREAD : COMMONDX_EXECUTION_BLOCK});
    if (!plan.by_thread) {
      set(CUSOLVERDX_OPERATOR_LEADING_DIMENSION, {plan.leading_dimension(r), r.m});
      set(CUSOLVERDX_OPERATOR_BATCHES_PER_BLOCK, {plan.problems_per_block});
      if (plan.threads > 0) set(CUSOLVERDX_OPERATOR_BLOCK_DIM, {plan.threads, 1, 1});
    }
    require(cusolverdxSetOptionStr(handle_, COMMONDX_OPTION_SYMBOL_NAME, dx_symbol));
  }
  description(const description&) = delete;
  description& operator=(const description&) = delete;

  int suggested_problems() const {
    long long problems = 0;
    require(
        cusolverdxGetTraitInt64(handle_, CUSOLVERDX_TRAIT_SUGGESTED_BATCHES_PER_BLOCK, &problems));
    return static_cast<int>(problems);
  }

  int suggested_threads() const {
    std::array<long long, 3> sides{};
    require(cusolverdxGetTraitInt64s(handle_, CUSOLVERDX_TRAIT_SUGGESTED_BLOCK_DIM, sides.size(),
                                     sides.data()));
    return static_cast<int>(sides[0] * sides[1] * sides[2]);
  }

  /// The routine's entry, and the library that it calls.
  std::string entry() const {
    return fetch(handle_, cusolverdxGetLTOIRSize, cusolverdxGetLTOIR, require);
  }
  std::string library() const {
    return fetch(handle_, cusolverdxGetUniversalFATBINSize, cusolverdxGetUniversalFATBIN, require);
  }

 private:
  struct destroy {
    void operator()(const cusolverdxDescriptor* handle) const {
      cusolverdxDestroyDescriptor(*handle);
    }
  };

  void set(cusolverdxOperatorType which, std::initializer_list<long long> values) const {
    require(values.size() == 1
                ? cusolverdxSetOperatorInt64(handle_, which, *values.begin())
                : cusolverdxSetOperatorInt64s(handle_, which, values.size(), values.begin()));
  }

  std::scoped_lock<std::mutex> turn_{generating};
  cusolverdxDescriptor handle_ = 0;
  std::unique_ptr<cusolverdxDescriptor, destroy> owner_;
};

std::string compile_for_linking(const std::string& source, const std::string& target) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "dx_kernel.cu", 0, nullptr, nullptr),
        "nvrtcCreateProgram");
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::array flags{target.c_str(), "--std=c++20", "--device-as-default-execution-space",
                         "--relocatable-device-code=true", "-dlto"};
  const auto checked = [](nvrtcResult code) { check(code, "NVRTC"); };
  if (nvrtcCompileProgram(program, flags.size(), flags.data()) != NVRTC_SUCCESS) {
    throw error("NVRTC failed:\n" +
                fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, checked));
  }
  return fetch(program, nvrtcGetLTOIRSize, nvrtcGetLTOIR, checked);
}

/// The number before `words` in the assembler's report on `batch`.
int reported(const std::string& log, const std::string& words) {
  const std::size_t start = log.find("Function properties for batch");
  const std::string part = start == std::string::npos ? "" : log.substr(start);
  std::smatch found;
  if (!std::regex_search(part, found, std::regex("([0-9]+) " + words))) {
    throw error("the assembler did not report " + words + ":\n" + log);
  }
  return std::stoi(found[1]);
}

dx_kernel link(const std::vector<std::string>& inputs, const std::string& target) {
  std::array flags{target.c_str(), "-lto", "-O3", "-Xptxas=-v", "-verbose", "-no-cache"};
  nvJitLinkHandle linker = nullptr;
  if (nvJitLinkCreate(&linker, flags.size(), flags.data()) != NVJITLINK_SUCCESS) {
    throw error("nvJitLink does not take " + target);
  }
  const std::unique_ptr<nvJitLinkHandle, decltype(&nvJitLinkDestroy)> owner(&linker,
                                                                            nvJitLinkDestroy);
  const auto checked = [&](nvJitLinkResult code) {
    if (code == NVJITLINK_SUCCESS) return;
    throw error("nvJitLink failed with " + std::to_string(code) + ":\n" +
                fetch(linker, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog, [](auto) {}));
  };
  for (const std::string& input : inputs) {
    checked(nvJitLinkAddData(linker, NVJITLINK_INPUT_ANY, input.data(), input.size(), "input"));
  }
  checked(nvJitLinkComplete(linker));
  const std::string log = fetch(linker, nvJitLinkGetInfoLogSize, nvJitLinkGetInfoLog, checked);
  return {fetch(linker, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin, checked),
          reported(log, "registers"), reported(log, "bytes stack frame"),
          reported(log, "bytes spill stores")};
}

}  // namespace

std::string dx_version() {
  int major = 0;
  int minor = 0;
  int patch = 0;
  require(cusolverdxGetVersion(&major, &minor, &patch));
  return "cuSolverDx " + std::to_string(major) + "." + std::to_string(minor) + "." +
         std::to_string(patch);
}

std::vector<dx_plan> dx_plans(const row& r, int architecture) {
  if (r.k != 1 || r.type != detail::real_type(r.type)) {
    throw error("the kernels around cuSolverDx take real types and one right-hand side");
  }
  std::vector<dx_plan> plans;
  const auto add_blocks = [&](int problems) {
    const int threads = description(r, {false, 0, problems}, architecture).suggested_threads();
    plans.push_back({false, threads, problems, 0});
    if (plans.back().leading_dimension(r) % 2 == 0) plans.push_back({false, threads, problems, 1});
    if (threads > most_uncapped_threads) plans.push_back({false, most_uncapped_threads, problems});
  };
  const int suggested = description(r, {false, 0, 1}, architecture).suggested_problems();
  add_blocks(suggested);
  if (suggested > 1) add_blocks(1);
  if (r.m * r.n <= most_entries_for_a_thread) {
    plans.push_back({true, threads_by_thread, threads_by_thread});
  }
  return plans;
}

dx_kernel build_dx_kernel(const row& r, const dx_plan& plan, int architecture) {
  const std::string target = "-arch=sm_" + std::to_string(architecture);
  std::vector inputs{compile_for_linking(dx_source(r, plan), target)};
  {
    const description routine(r, plan, architecture);
    inputs.push_back(routine.entry());
    inputs.push_back(routine.library());
  }
  return link(inputs, target);
}

}  // namespace shoal::bench
