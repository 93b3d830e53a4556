// Replaces the aligned operator new, from which the CPU back end takes its working memory, with one
// that ends each large block at unreadable pages. A read past such a block then faults every time,
// also inside LAPACK, where the sanitizers cannot see it.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "shoal/core/config.hpp"

namespace {

constexpr shoal::index_t least_guarded_bytes = 8192;
constexpr shoal::index_t guard_bytes = 1 << 20;

/// Stands before each block. One from the heap has no mapped bytes.
struct origin {
  void* start;
  std::size_t mapped_bytes;
};

}  // namespace

void* operator new(std::size_t size, std::align_val_t alignment) {
  using shoal::detail::round_up;
  const auto step = static_cast<shoal::index_t>(alignment);
  const auto bytes = round_up(static_cast<shoal::index_t>(size), step);
  auto used = round_up(sizeof(origin), step) + bytes;
  origin from{};
  if (bytes < least_guarded_bytes) {
    from.start = std::aligned_alloc(step, used);
    if (from.start == nullptr) throw std::bad_alloc();
  } else {
    used = round_up(used, getpagesize());
    from.mapped_bytes = used + guard_bytes;
    from.start = mmap(nullptr, from.mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (from.start == MAP_FAILED) throw std::bad_alloc();
    if (mprotect(from.start, used, PROT_READ | PROT_WRITE) != 0) {
      munmap(from.start, from.mapped_bytes);
      throw std::bad_alloc();
    }
  }
  void* const block = static_cast<char*>(from.start) + (used - bytes);
  static_cast<origin*>(block)[-1] = from;
  return block;
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  if (block == nullptr) return;
  const origin from = static_cast<origin*>(block)[-1];
  if (from.mapped_bytes == 0) return std::free(from.start);
  munmap(from.start, from.mapped_bytes);
}

void operator delete(void* block, std::size_t /*size*/, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
