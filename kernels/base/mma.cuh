// The FP64 tensor cores' matrix product, from sm_80 on.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/base/launch.cuh"
#include "kernels/portable/base/complex.hpp"

namespace healfft::core {

// c (16 x 8) += a (16 x 8) b (8 x 8). Lane 4g + q of the warp holds
//   a_near = a[g][q], a[g + 8][q]    a_far = the same at column q + 4
//   b_near = b[q][g]                 b_far = b[q + 4][g]
//   c.first = c[g][2q], c[g][2q + 1]    c.second = the same at row g + 8
__device__ __forceinline__ void multiply_add([[maybe_unused]] PairDouble& c, [[maybe_unused]] double2 a_near,
                                             [[maybe_unused]] double2 a_far, [[maybe_unused]] double b_near,
                                             [[maybe_unused]] double b_far) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c.first.re), "+d"(c.first.im), "+d"(c.second.re), "+d"(c.second.im)
      : "d"(a_near.x), "d"(a_near.y), "d"(a_far.x), "d"(a_far.y), "d"(b_near), "d"(b_far));
#elif __CUDA_ARCH__ >= 800
  const auto quarter = [](ComplexDouble& rows, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(rows.re), "+d"(rows.im)
        : "d"(a), "d"(b));
  };
  quarter(c.first, a_near.x, b_near);
  quarter(c.second, a_near.y, b_near);
  quarter(c.first, a_far.x, b_far);
  quarter(c.second, a_far.y, b_far);
#elif defined(__CUDA_ARCH__)
  __trap();
#endif
}

// The same on any GPU: before sm_80, lanes pass each other the operands.
__device__ __forceinline__ void multiply_add_anywhere(PairDouble& c, double2 a_near, double2 a_far, double b_near,
                                                      double b_far) {
#if __CUDA_ARCH__ >= 800
  multiply_add(c, a_near, a_far, b_near, b_far);
#else
  const auto lane = static_cast<int32_t>(threadIdx.x);
#pragma unroll 1
  for (int32_t k = 0; k < 8; ++k) {
    const double2 a = k < 4 ? a_near : a_far;
    const double b = k < 4 ? b_near : b_far;
    const int32_t with_a = lane / 4 * 4 + k % 4;
    const int32_t with_b = lane % 4 * 8 + k % 4;
    const ComplexDouble columns{__shfl_sync(kWholeWarp, b, with_b), __shfl_sync(kWholeWarp, b, with_b + 4)};
    c.first = c.first + __shfl_sync(kWholeWarp, a.x, with_a) * columns;
    c.second = c.second + __shfl_sync(kWholeWarp, a.y, with_a) * columns;
  }
#endif
}

}  // namespace healfft::core
