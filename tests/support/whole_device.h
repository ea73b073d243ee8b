// The free memory of the whole GPU, for tests that have it to themselves.
#pragma once

#include <memory>
#include <vector>

#include "support/device.h"

namespace healfft_test {

inline size_t free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaDeviceSynchronize());
  check_cuda(cudaMemGetInfo(&free, &total));
  return free;
}

using Allocation = std::unique_ptr<void, cudaError_t (*)(void*)>;

inline std::vector<Allocation> take_nearly_all_memory() {
  constexpr size_t kLeftFree = size_t{16} << 20U;
  std::vector<Allocation> taken;
  for (size_t bytes = size_t{1} << 36U; bytes >= kLeftFree;) {
    void* pointer = nullptr;
    if (free_device_bytes() >= bytes + kLeftFree && cudaMalloc(&pointer, bytes) == cudaSuccess) {
      taken.emplace_back(pointer, cudaFree);
    } else {
      bytes /= 2;
    }
  }
  cudaGetLastError();
  return taken;
}

}  // namespace healfft_test
