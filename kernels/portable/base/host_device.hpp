// Code in this folder is compiled for both back ends, so it includes no CUDA header.
#pragma once

#ifdef __CUDACC__
#define HEALFFT_HD __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// Instrumented code compiles several times slower when all of a kernel is inlined.
#define HEALFFT_HD inline
#define HEALFFT_UNFLATTENED
#else
#define HEALFFT_HD inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define HEALFFT_PRAGMA(text) _Pragma(#text)
#define HEALFFT_UNROLL(count) HEALFFT_PRAGMA(unroll count)
#elif defined(__CUDACC__)
#define HEALFFT_UNROLL(count)
#else
#define HEALFFT_PRAGMA(text) _Pragma(#text)
#define HEALFFT_UNROLL(count) HEALFFT_PRAGMA(GCC unroll count)
#endif

namespace healfft::core {

// A GPU hides a cache miss behind its other warps.
HEALFFT_HD void prefetch_on_cpu([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
#endif
}

template <class Int>
HEALFFT_HD constexpr Int ceil_div(Int value, Int divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Int>
HEALFFT_HD constexpr Int round_up(Int value, Int multiple) {
  return ceil_div(value, multiple) * multiple;
}

// By value, unlike std::min: device code cannot take the address of a host constant.
// Pass no negated integer: for sm_90, ptxas 13.0 drops the sign when it fuses greater(a, greater(b, -b)).
template <class T>
HEALFFT_HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HEALFFT_HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class Real = double>
HEALFFT_HD constexpr Real parity_sign(int power) {
  return (power & 1) != 0 ? Real{-1} : Real{1};
}

}  // namespace healfft::core
