// The driver's functions, through the runtime: linking libcuda would stop the library from loading without a driver.
#pragma once

#include <cuda.h>

#include "src/cuda/status.hpp"

namespace healfft::core {

constexpr unsigned kDriverApiVersion = 12000;

template <class Function>
Function driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, kDriverApiVersion, cudaEnableDefault, nullptr),
        "look up a driver function");
  if (function == nullptr) fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "the CUDA driver has no {}", name);
  return reinterpret_cast<Function>(function);
}

inline void check_driver(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? HEALFFT_ERROR_OUT_OF_MEMORY : HEALFFT_ERROR_BACKEND_FAILURE,
       "the CUDA driver failed to {}: CUresult {}", action, static_cast<int>(result));
}

}  // namespace healfft::core
