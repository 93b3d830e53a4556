#include "cuda/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "cuda/driver.hpp"

namespace shoal::detail::cuda {
namespace {

struct nvrtc_api {
  template <class Function>
  struct checked : entry_point<Function> {
    template <class... Args>
    void operator()(Args... args) const {
      if (const nvrtcResult code = this->call(args...); code != NVRTC_SUCCESS) {
        fail(this->name, code, "");
      }
    }
  };

  [[noreturn]] static void fail(const std::string& call, nvrtcResult code, const std::string& log);

  library from = open_library(usable_versions("libnvrtc.so."));
  SHOAL_ENTRY_POINT(version, nvrtcVersion);
  SHOAL_ENTRY_POINT(error_string, nvrtcGetErrorString);
  SHOAL_ENTRY_POINT(architecture_count, nvrtcGetNumSupportedArchs);
  SHOAL_ENTRY_POINT(architectures, nvrtcGetSupportedArchs);
  SHOAL_ENTRY_POINT(create, nvrtcCreateProgram);
  SHOAL_ENTRY_POINT(destroy, nvrtcDestroyProgram);
  SHOAL_ENTRY_POINT(compile, nvrtcCompileProgram);
  SHOAL_ENTRY_POINT(log_size, nvrtcGetProgramLogSize);
  SHOAL_ENTRY_POINT(log, nvrtcGetProgramLog);
  SHOAL_ENTRY_POINT(cubin_size, nvrtcGetCUBINSize);
  SHOAL_ENTRY_POINT(cubin, nvrtcGetCUBIN);
  SHOAL_ENTRY_POINT(ptx_size, nvrtcGetPTXSize);
  SHOAL_ENTRY_POINT(ptx, nvrtcGetPTX);
};

const nvrtc_api& nvrtc() {
  static const nvrtc_api api;
  return api;
}

void nvrtc_api::fail(const std::string& call, nvrtcResult code, const std::string& log) {
  throw error("shoal: " + call + " failed with " + nvrtc().error_string.call(code) + log);
}

/// sm_NN, or else the newest virtual architecture that the driver can finish compiling for it.
std::string target_for(int architecture) {
  int count = 0;
  nvrtc().architecture_count(&count);
  std::vector<int> known(count);
  nvrtc().architectures(known.data());
  const auto above = std::upper_bound(known.begin(), known.end(), architecture);
  if (above == known.begin()) {
    throw error("shoal: the GPU is sm_" + std::to_string(architecture) +
                "; this NVRTC expects sm_" + std::to_string(known.front()) + " or later");
  }
  return (above[-1] == architecture ? "sm_" : "compute_") + std::to_string(above[-1]);
}

std::vector<std::string> options_for(int architecture) {
  return {"--gpu-architecture=" + target_for(architecture), "--std=c++20",
          "--device-as-default-execution-space", "--ptxas-options=-v"};
}

template <class Size, class Get>
std::string fetch(nvrtcProgram program, const Size& size, const Get& get) {
  std::size_t bytes = 0;
  size(program, &bytes);
  std::string text(bytes, '\0');
  if (bytes > 0) get(program, text.data());
  return text;
}

}  // namespace

compiled compile(const std::string& source, int architecture) {
  const nvrtc_api& api = nvrtc();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const embedded_header& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  api.create(&program, source.c_str(), "shoal_kernel.cu", static_cast<int>(names.size()),
             texts.data(), names.data());
  const std::unique_ptr<nvrtcProgram, decltype(api.destroy.call)> owner(&program, api.destroy.call);

  const auto options = options_for(architecture);
  std::vector<const char*> flags;
  flags.reserve(options.size());
  for (const std::string& option : options) flags.push_back(option.c_str());
  const nvrtcResult code = api.compile.call(program, static_cast<int>(flags.size()), flags.data());
  std::string log = fetch(program, api.log_size, api.log);
  if (!log.empty()) log.pop_back();
  if (code != NVRTC_SUCCESS) nvrtc_api::fail(api.compile.name, code, ":\n" + log);

  std::string image = fetch(program, api.cubin_size, api.cubin);
  if (image.empty()) image = fetch(program, api.ptx_size, api.ptx);
  return {std::move(image), std::move(log)};
}

std::string compiler_version() {
  int major = 0;
  int minor = 0;
  nvrtc().version(&major, &minor);
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string compiler_identity(int architecture) {
  std::string identity = "NVRTC " + compiler_version();
  for (const std::string& option : options_for(architecture)) identity += " " + option;
  return identity + " headers " + std::string(embedded_headers_digest()) + "\n";
}

}  // namespace shoal::detail::cuda
