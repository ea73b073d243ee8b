// Turns CUDA's and cuFFT's failures into errors.
#pragma once

#include <cuda_runtime_api.h>
#include <cufft.h>

#include "src/base/error.hpp"

namespace healfft::core {

inline void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // clears this library's own copy of the runtime, which CUB would read
  healfft_status status = HEALFFT_ERROR_BACKEND_FAILURE;
  if (result == cudaErrorMemoryAllocation) status = HEALFFT_ERROR_OUT_OF_MEMORY;
  if (result == cudaErrorNoKernelImageForDevice) status = HEALFFT_ERROR_BACKEND_UNAVAILABLE;
  fail(status, "CUDA failed to {}: {}", action, cudaGetErrorString(result));
}

inline void check_allocation(cudaError_t result, size_t bytes) {
  if (result != cudaSuccess) check(result, formatted("allocate {} bytes", bytes).c_str());
}

inline void check(cufftResult result, const char* action) {
  if (result == CUFFT_SUCCESS) return;
  fail(result == CUFFT_ALLOC_FAILED ? HEALFFT_ERROR_OUT_OF_MEMORY : HEALFFT_ERROR_BACKEND_FAILURE,
       "cuFFT failed to {}: cufftResult {}", action, static_cast<int>(result));
}

}  // namespace healfft::core
