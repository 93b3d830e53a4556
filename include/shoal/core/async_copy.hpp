// Copies from global to shared memory that pass through no register, so that a thread can have any
// number of them in flight. Before sm_80, and on the host, they are plain copies.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal::detail {

/// `data` is the block's dynamic shared memory. By its own name the compiler knows it for that, and
/// reads it with the faster instructions.
template <class T>
SHOAL_FN T* in_shared_memory(void* data) {
#if defined(__CUDA_ARCH__)
  extern __shared__ __align__(16) unsigned char shoal_dynamic_memory[];
  data = shoal_dynamic_memory;
#endif
  return static_cast<T*>(data);
}

/// The same number, with nothing computed from it before this point. Otherwise the addresses of
/// all of a thread's copies are worked out ahead of the loop around them, and fill its registers.
SHOAL_FN unsigned afresh(unsigned number) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(number));
#endif
  return number;
}

/// Both addresses are multiples of Bytes, which is 4, 8 or 16.
template <int Bytes>
SHOAL_FN void begin_copy(void* to, const void* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(place), "l"(from), "n"(Bytes)
                 : "memory");
  }
#elif defined(__CUDA_ARCH__)
  struct alignas(Bytes) word {
    unsigned parts[Bytes / 4];
  };
  *static_cast<word*>(to) = *static_cast<const word*>(from);
#else
  __builtin_memcpy(__builtin_assume_aligned(to, Bytes), __builtin_assume_aligned(from, Bytes),
                   Bytes);
#endif
}

/// Asks the GPU's L2 cache for the sector at a global address.
SHOAL_FN void prefetch_sector([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Waits for the calling thread's copies. Other threads see them after a barrier.
SHOAL_FN void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace shoal::detail
