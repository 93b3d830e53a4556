// NVRTC over Shoal's own headers, which are embedded in the library. It needs no GPU.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shoal::detail::cuda {

struct compiled {
  std::string image;  ///< A cubin; PTX if the GPU is newer than this NVRTC.
  std::string log;    ///< Warnings, and the assembler's report of registers and local memory.
};

/// `architecture` is the compute capability times ten.
compiled compile(const std::string& source, int architecture);

/// Such as "13.0".
std::string compiler_version();

/// Everything but the source that decides what `compile` returns.
std::string compiler_identity(int architecture);

struct embedded_header {
  const char* name;
  const char* text;
};

// Defined in a file that the build generates.
std::span<const embedded_header> embedded_headers();
std::string_view embedded_headers_digest();

}  // namespace shoal::detail::cuda
