// Compiled kernels on disk. The cache is disposable: whatever goes wrong with it costs a compile.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace shoal::detail::cuda {

class disk_cache {
 public:
  /// SHOAL_CACHE_DIR, else $XDG_CACHE_HOME/shoal, else ~/.cache/shoal. An empty path keeps nothing.
  static std::filesystem::path default_folder();

  explicit disk_cache(std::filesystem::path folder = default_folder());

  std::optional<std::string> find(const std::string& key) const;
  void keep(const std::string& key, const std::string& image) const;

 private:
  std::filesystem::path file_for(const std::string& key) const;

  std::filesystem::path folder_;
};

/// The image of a source, from the disk cache or else compiled and put there.
std::string cached_image(const std::string& source, int architecture);

}  // namespace shoal::detail::cuda
