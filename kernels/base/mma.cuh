// The tensor cores' matrix product in either arithmetic, from sm_80 on. Older cards have that of doubles by shuffles.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/portable/base/complex.hpp"

namespace healfft::core {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
// Four columns of a, and rows of b, in the product below. These cards' FP64 is so slow that the shuffles cost little.
inline __device__ __noinline__ PairDouble add_half_product(PairDouble c, double2 a, double b) {
  const auto place = static_cast<int32_t>(threadIdx.x % 4);
  for (int32_t k = 0; k < 4; ++k) {
    const ComplexDouble row{__shfl_sync(kWholeWarp, b, 8 * place + k), __shfl_sync(kWholeWarp, b, 8 * place + 4 + k)};
    c.first = c.first + __shfl_sync(kWholeWarp, a.x, k, 4) * row;
    c.second = c.second + __shfl_sync(kWholeWarp, a.y, k, 4) * row;
  }
  return c;
}
#endif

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
  c = add_half_product(add_half_product(c, a_near, b_near), a_far, b_far);
#endif
}

// Floats of a fragment, each as the sum of two TF32 numbers of 11 bits. The tensor cores ignore the rest of `low`.
template <int32_t kCount>
struct Halves {
  __device__ __forceinline__ explicit Halves(const float (&values)[kCount]) {
    constexpr float kDropped = 1 << 13;
#pragma unroll
    for (int32_t i = 0; i < kCount; ++i) {
      const float rounded = fmaf(-kDropped, values[i], __fmul_rn(kDropped + 1, values[i]));  // Veltkamp's splitting
      high[i] = __float_as_uint(rounded);
      low[i] = __float_as_uint(values[i] - rounded);
    }
  }

  uint32_t high[kCount];
  uint32_t low[kCount];
};

__device__ __forceinline__ void multiply_add([[maybe_unused]] ComplexPair<float>& c,
                                             [[maybe_unused]] const uint32_t (&a)[4],
                                             [[maybe_unused]] const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c.first.re), "+f"(c.first.im), "+f"(c.second.re), "+f"(c.second.im)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#elif defined(__CUDA_ARCH__)
  __trap();
#endif
}

// Three products of TF32. The tensor cores round towards zero, which would shrink a long sum, so the vector units add.
__device__ __forceinline__ void multiply_add(ComplexPair<float>& c, float2 a_near, float2 a_far, float b_near,
                                             float b_far) {
  const Halves<4> a({a_near.x, a_near.y, a_far.x, a_far.y});
  const Halves<2> b({b_near, b_far});
  ComplexPair<float> product{};
  multiply_add(product, a.low, b.high);
  multiply_add(product, a.high, b.low);
  multiply_add(product, a.high, b.high);
  c = c + product;
}

}  // namespace healfft::core
