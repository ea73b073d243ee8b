// Runs a kernel with the widest vectors that the processor has.
//
// A kernel is a lambda that takes a Simd<width> tag, and all of it is inlined into one of the functions below. So only
// they hold instructions that a processor may lack.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/portable/base/host_device.hpp"

#ifdef HEALFFT_UNFLATTENED
#define HEALFFT_FLATTEN(...)
#else
#define HEALFFT_FLATTEN(...) __attribute__((flatten, __VA_ARGS__))
#endif

namespace healfft::core {

constexpr int32_t kWidestSimd = 8;

template <int32_t kLanes>
struct Simd {
  static constexpr int32_t kWidth = kLanes;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias that depends on a template argument.
  typedef double Vector __attribute__((vector_size(kLanes * sizeof(double)), may_alias));
};

// Doubles in a vector, at most `most`.
inline int32_t simd_width(int32_t most) {
#ifdef __x86_64__
  if (most >= 8 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")) return 8;
  if (most >= 4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 4;
#endif
  return lesser(most, 2);
}

#ifdef __x86_64__
template <class Kernel>
HEALFFT_FLATTEN(target("avx512f,avx512vl,fma"))
void run_avx512(const Kernel& kernel) {
  kernel(Simd<8>{});
}

template <class Kernel>
HEALFFT_FLATTEN(target("avx2,fma"))
void run_avx2(const Kernel& kernel) {
  kernel(Simd<4>{});
}
#endif

template <class Kernel>
HEALFFT_FLATTEN()
void run_simd([[maybe_unused]] int32_t width, const Kernel& kernel) {
#ifdef __x86_64__
  if (width == 8) return run_avx512(kernel);
  if (width == 4) return run_avx2(kernel);
#endif
  kernel(Simd<2>{});
}

// For code that is mostly scalar, which gains from fused multiply-adds but not from wider vectors.
template <class Kernel>
HEALFFT_FLATTEN()
void run_simd_up_to_4([[maybe_unused]] int32_t width, const Kernel& kernel) {
#ifdef __x86_64__
  if (width >= 4) return run_avx2(kernel);
#endif
  kernel(Simd<2>{});
}

// The threads and vectors that a plan uses.
struct Cores {
  int32_t threads = 1;
  int32_t simd_width = 2;
};

}  // namespace healfft::core
