// Launching and loading kernels, and what all of them share.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/portable/base/complex.hpp"

namespace healfft::core {

constexpr int32_t kWarp = 32;
constexpr uint32_t kWholeWarp = 0xffffffffU;

template <class Real>
using Two = std::conditional_t<std::is_same_v<Real, float>, float2, double2>;

template <class... Params>
cudaError_t launch(void (*kernel)(Params...), dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                   const std::type_identity_t<Params>&... args) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, kernel, args...);
}

// CUDA loads a kernel at its first use, which can wait for the device. So plans use theirs once.
template <class... Kernels>
cudaError_t load(Kernels... kernels) {
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSuccess;
  ((status = status == cudaSuccess ? cudaFuncGetAttributes(&attributes, kernels) : status), ...);
  return status;
}

// The same, and lets them have that much dynamic shared memory.
template <class... Kernels>
cudaError_t load_with_shared_memory(int32_t bytes, Kernels... kernels) {
  cudaError_t status = load(kernels...);
  ((status = status == cudaSuccess ? cudaFuncSetAttribute(kernels, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)
                                   : status),
   ...);
  return status;
}

// The value of the lane whose number differs in the bits of `distance`.
template <class T>
__device__ __forceinline__ Complex<T> exchange(uint32_t lanes, Complex<T> value, int32_t distance) {
  return {__shfl_xor_sync(lanes, value.re, distance), __shfl_xor_sync(lanes, value.im, distance)};
}

// Calls body(i, load(i)) for i = first, first + stride, ... below end, with kInFlight loads at a time.
template <int32_t kInFlight, class Load, class Body>
__device__ __forceinline__ void for_each_loaded(int32_t first, int32_t end, int32_t stride, Load load, Body body) {
#pragma unroll 1
  for (; first < end; first += kInFlight * stride) {
    decltype(load(0)) loaded[kInFlight];
#pragma unroll
    for (int32_t i = 0; i < kInFlight; ++i) loaded[i] = load(min(first + i * stride, end - 1));
#pragma unroll
    for (int32_t i = 0; i < kInFlight; ++i) {
      if (first + i * stride < end) body(first + i * stride, loaded[i]);
    }
  }
}

__device__ __forceinline__ std::byte* dynamic_shared_memory() {
  extern __shared__ __align__(16) std::byte memory[];
  return memory;
}

}  // namespace healfft::core
