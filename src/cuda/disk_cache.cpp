// An entry is a checksum, then the whole key, then the image. It is written under a temporary name
// and renamed, so readers see all of it or nothing.
#include "cuda/disk_cache.hpp"

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "cuda/compiler.hpp"

namespace shoal::detail::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int digest_length = 16;
constexpr std::uintmax_t largest_entry = 256 << 20;

/// FNV-1a, in hexadecimal. Unlike std::hash it is the same in every build.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::hex << std::setfill('0') << std::setw(digest_length) << hash;
  return text.str();
}

}  // namespace

fs::path disk_cache::default_folder() {
  if (const char* chosen = std::getenv("SHOAL_CACHE_DIR")) return chosen;
  const char* base = std::getenv("XDG_CACHE_HOME");
  if (base != nullptr && *base != '\0') return fs::path(base) / "shoal";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "shoal" : fs::path();
}

disk_cache::disk_cache(fs::path folder) : folder_(std::move(folder)) {}

fs::path disk_cache::file_for(const std::string& key) const {
  return folder_ / (digest(key) + ".kernel");
}

std::optional<std::string> disk_cache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = file_for(key);
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure || size <= digest_length + key.size() || size > largest_entry) return std::nullopt;
  std::string entry(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(entry.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  const std::string_view body = std::string_view(entry).substr(digest_length);
  if (!entry.starts_with(digest(body)) || !body.starts_with(key + '\0')) return std::nullopt;
  return std::string(body.substr(key.size() + 1));
}

void disk_cache::keep(const std::string& key, const std::string& image) const {
  if (folder_.empty()) return;
  std::error_code failure;
  fs::create_directories(folder_, failure);
  const fs::path path = file_for(key);
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return;
  const std::string body = key + '\0' + image;
  const std::string entry = digest(body) + body;
  const bool whole = ::write(descriptor, entry.data(), entry.size()) == std::ssize(entry);
  if (close(descriptor) == 0 && whole) fs::rename(draft, path, failure);
  fs::remove(draft, failure);
}

std::string cached_image(const std::string& source, int architecture) {
  const disk_cache cache;
  const std::string key = compiler_identity(architecture) + source;
  if (auto image = cache.find(key)) return *std::move(image);
  std::string image = compile(source, architecture).image;
  cache.keep(key, image);
  return image;
}

}  // namespace shoal::detail::cuda
