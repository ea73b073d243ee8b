// Products of floats on the tensor cores, each as three of FP16, from sm_80 on.
#pragma once

#include <cuda_fp16.h>

#include "kernels/base/launch.cuh"

namespace healfft::core {

// Each word has two FP16 numbers. A float is the sum of its high one and its low one.
template <int32_t kWords>
struct Split {
  uint32_t high[kWords];
  uint32_t low[kWords];

  // To 2^-23 of their size, or to 2^-25 if that is more. They must lie below 65504.
  __device__ __forceinline__ void set(int32_t word, float first, float second) {
    const __half2 rounded = __floats2half2_rn(first, second);
    const __half2 rest = __floats2half2_rn(first - __low2float(rounded), second - __high2float(rounded));
    high[word] = reinterpret_cast<const uint32_t&>(rounded);
    low[word] = reinterpret_cast<const uint32_t&>(rest);
  }
};

// A power of two that brings floats into the range of FP16. It only ever shrinks.
class HalfScale {
 public:
  __device__ __forceinline__ float factor() const { return __int_as_float((kBias + shift_) << kFractionBits); }
  __device__ __forceinline__ float inverse() const { return __int_as_float((kBias - shift_) << kFractionBits); }
  __device__ __forceinline__ bool overflows(float size) const { return size * factor() >= 0x1p15F; }

  // Leaves room for four times this size.
  __device__ __forceinline__ void fit(float size) {
    shift_ = lesser(shift_, 12 + kBias - (__float_as_int(size) >> kFractionBits));
  }

 private:
  static constexpr int32_t kBias = 127;
  static constexpr int32_t kFractionBits = 23;

  int32_t shift_ = kBias - 1;
};

// c (16 x 8) += a (16 x 16) b (16 x 8). Lane 4g + q of the warp holds
//   a[0] = a[g][2q], a[g][2q + 1]    a[1] = the same at row g + 8    a[2], a[3] = those two, 8 columns on
//   b[0] = b[2q][g], b[2q + 1][g]    b[1] = the same, 8 rows on
//   c[0], c[1] = c[g][2q], c[g][2q + 1]    c[2], c[3] = the same at row g + 8
__device__ __forceinline__ void multiply_halves([[maybe_unused]] float (&c)[4], [[maybe_unused]] const uint32_t (&a)[4],
                                                [[maybe_unused]] const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#elif defined(__CUDA_ARCH__)
  __trap();
#endif
}

// Four matrices of 8 x 8 from shared memory. Lane 8i + r points to row r of the ith; lane 4g + q gets the entries
// [g][2q] and [g][2q + 1] of each, or of its transpose.
template <bool kTransposed>
__device__ __forceinline__ void load_matrices(uint32_t (&words)[4], const uint4* row) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
  if constexpr (kTransposed) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

// Of such a matrix, in registers.
__device__ __forceinline__ uint32_t transposed(uint32_t word) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
  return word;
}

}  // namespace healfft::core
