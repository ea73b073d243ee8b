// Copies from global to shared memory that tie up no register. Before sm_80 they are ordinary copies.
#pragma once

#include "kernels/base/launch.cuh"

namespace healfft::core {

// Writes zeros instead, and reads nothing, unless `present`.
template <class T>
__device__ __forceinline__ void copy_async(T* to, const void* from, bool present = true) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
  const auto bytes = static_cast<uint32_t>(present ? sizeof(T) : 0);
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(sizeof(T)), "r"(bytes)
                 : "memory");
  }
#else
  *to = present ? *static_cast<const T*>(from) : T{};
#endif
}

// Starts to bring a line of memory to the L2 cache.
__device__ __forceinline__ void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

__device__ __forceinline__ void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all of this thread's groups but the latest kPending.
template <int32_t kPending>
__device__ __forceinline__ void await_copy_groups() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

}  // namespace healfft::core
