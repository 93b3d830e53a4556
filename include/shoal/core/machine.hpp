// The GPU as groups see it: thread numbers, shuffles, votes and barriers. This is the only file
// with thread indices or warp intrinsics. The tests supply a second machine, made of fibers.
#pragma once

#include "shoal/core/complex.hpp"
#include "shoal/core/config.hpp"

namespace shoal::detail {

inline constexpr int warp_size = 32;

#if defined(__CUDACC__)

struct cuda_machine {
  /// Where a collective was called. The emulated machine checks that all lanes meet at one place.
  struct site {};

  static __device__ __forceinline__ int thread_rank() {
    return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
  }
  static __device__ __forceinline__ int block_size() {
    return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  }
  static __device__ __forceinline__ index_t block_rank() {
    return blockIdx.x + index_t{gridDim.x} * (blockIdx.y + index_t{gridDim.y} * blockIdx.z);
  }
  static __device__ __forceinline__ index_t block_count() {
    return index_t{gridDim.x} * gridDim.y * gridDim.z;
  }

  /// The value of lane `source` of the caller's run of `width` lanes.
  template <class T>
  static __device__ __forceinline__ T shuffle(unsigned mask, T value, int source, int width, site) {
    return __shfl_sync(mask, value, source, width);
  }
  /// The value of the lane whose number differs from the caller's in `bit`.
  template <class T>
  static __device__ __forceinline__ T shuffle_xor(unsigned mask, T value, int bit, site) {
    return __shfl_xor_sync(mask, value, bit);
  }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  static constexpr bool has_warp_max = true;
  static __device__ __forceinline__ int warp_max(int value) {
    return __reduce_max_sync(~0U, value);
  }
#else
  static constexpr bool has_warp_max = false;
#endif
  static __device__ __forceinline__ unsigned ballot(unsigned mask, bool predicate, site) {
    return __ballot_sync(mask, predicate);
  }
  static __device__ __forceinline__ void sync_warp(unsigned mask, site) { __syncwarp(mask); }
  static __device__ __forceinline__ void sync_block(site) { __syncthreads(); }
  static __device__ __forceinline__ bool any_in_block(bool predicate, site) {
    return __syncthreads_or(predicate) != 0;
  }
  /// For `members` blocks of a cooperative launch. `arrivals` counts those that have come to any of
  /// their barriers.
  static __device__ __forceinline__ void sync_grid(unsigned long long* arrivals, index_t members) {
    __syncthreads();
    if (thread_rank() == 0) {
      const auto blocks = static_cast<unsigned long long>(members);
      unsigned long long seen = 0;
      asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;" : "=l"(seen) : "l"(arrivals) : "memory");
      const unsigned long long all = (seen / blocks + 1) * blocks;
      // The last to arrive, for which all wait, need not look again.
      for (++seen; seen < all;)
        asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(arrivals) : "memory");
    }
    __syncthreads();
  }
  /// Whoever acquires the value that was released also sees all that came before the release.
  static __device__ __forceinline__ void release(int* place, int value) {
    asm volatile("st.release.gpu.b32 [%0], %1;" : : "l"(place), "r"(value) : "memory");
  }
  static __device__ __forceinline__ int acquire(const int* place) {
    int value = 0;
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(place) : "memory");
    return value;
  }
};

#else

/// Enough for host code to name a group, as the `..._workspace` functions need.
struct cuda_machine {
  struct site {};
};

#endif

/// *place = max(*place, value), atomically on the GPU.
SHOAL_FN void raise_to(int* place, int value) {
  if (*place >= value) return;
#if defined(__CUDA_ARCH__)
  atomicMax(place, value);
#else
  *place = value;
#endif
}

}  // namespace shoal::detail
