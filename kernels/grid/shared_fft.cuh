// A cyclic convolution of power-of-two length in shared memory, by length / 16 threads that hold 16 points each.
//
// The forward FFT decimates in frequency and the inverse in time, so neither reorders its data: the filter is simply
// stored in the order that the forward FFT leaves. In every pass a thread writes just the points that it read.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/grid/shared_fft.hpp"

namespace healfft::core {

// z exp(-2 pi i kTurn / 16), or with the opposite sign for the inverse.
template <int32_t kTurn, bool kInverse, class T>
__device__ __forceinline__ Complex<T> rotated(Complex<T> z) {
  constexpr double kCosines[] = {1, 0.92387953251128675613, 0.70710678118654752440, 0.38268343236508977173, 0};
  if constexpr (kTurn == 0) {
    return z;
  } else if constexpr (kTurn >= 4) {
    return rotated<kTurn - 4, kInverse>(kInverse ? times_i(z) : over_i(z));
  } else {
    constexpr auto kCos = static_cast<T>(kCosines[kTurn]);
    constexpr auto kSin = static_cast<T>(kCosines[4 - kTurn]);
    return z * Complex<T>{kCos, kInverse ? kSin : -kSin};
  }
}

// One radix-2 level over kSize points. kHalfZero says that the upper half is zero.
template <int32_t kSize, bool kInverse, bool kHalfZero, int32_t kIndex = 0, class T>
__device__ __forceinline__ void radix2_level(Complex<T>* x) {
  if constexpr (kIndex < kSize / 2) {
    constexpr int32_t kTurn = kIndex * kFftPoints / kSize;
    Complex<T>& low = x[kIndex];
    Complex<T>& high = x[kIndex + kSize / 2];
    if constexpr (kHalfZero) {
      high = rotated<kTurn, false>(low);
    } else {
      const Complex<T> other = kInverse ? rotated<kTurn, true>(high) : high;
      high = kInverse ? low - other : rotated<kTurn, false>(low - other);
      low = low + other;
    }
    radix2_level<kSize, kInverse, kHalfZero, kIndex + 1>(x);
  }
}

// A DFT of kSize points in registers; the frequencies are in bit-reversed order.
template <int32_t kSize, bool kInverse, bool kHalfZero = false, class T>
__device__ __forceinline__ void small_dft(Complex<T>* x) {
  if constexpr (kSize > 1) {
    if constexpr (!kInverse) radix2_level<kSize, false, kHalfZero>(x);
    small_dft<kSize / 2, kInverse>(x);
    small_dft<kSize / 2, kInverse>(x + kSize / 2);
    if constexpr (kInverse) radix2_level<kSize, true, false>(x);
  }
}

// Calls visit() with the stride as a constant. It is a power of two from 2 to kStride.
template <int32_t kStride, class Visit>
__device__ __forceinline__ void with_stride(int32_t stride, Visit visit) {
  if constexpr (kStride > 2) {
    if (stride < kStride) return with_stride<kStride / 2>(stride, visit);
  }
  visit(std::integral_constant<int32_t, kStride>{});
}

// Every thread of the block must make the same calls, with the same length.
template <class T>
class SharedFft {
 public:
  using Points = Complex<T>[kFftPoints];

  __device__ __forceinline__ SharedFft(Complex<T>* memory, const Complex<T>* twiddles, int32_t length, int32_t thread)
      : memory_(memory), twiddles_(twiddles), threads_(length / kFftPoints), thread_(thread) {}

  // Padded, so that no pass has a bank conflict.
  __device__ __forceinline__ Complex<T>& at(int32_t index) const { return memory_[index + (index >> 4)]; }

  // Outside the FFTs, point j of a thread is this entry. The thread may use at() there without waiting for others.
  __device__ __forceinline__ int32_t entry(int32_t j) const { return thread_ + j * threads_; }

  // Calls visit(j, at(entry(j))) for each j < kCount.
  template <int32_t kCount, class Visit>
  __device__ __forceinline__ void for_each_entry(Visit visit) const {
    for_each_point<kCount, kMostFftThreads>(thread_, threads_, visit);
  }

  // kHalfZero says that the upper half of the array is zero.
  template <bool kHalfZero = true>
  __device__ __forceinline__ void convolve(Points& x, const Complex<T>* filter) const {
    const int32_t rest = forward_passes<kHalfZero>(x);
    innermost<false>(x, rest);
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) x[j] = x[j] * filter[entry(j)];
    innermost<true>(x, rest);
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) consecutive()[j] = x[j];
    int32_t stride = rest;
#pragma unroll 1
    for (; stride < threads_; stride *= kFftPoints) {
      inverse_pass<kMostInnerStride>(x, stride);
      store<kMostInnerStride>(x, stride);
    }
    inverse_pass<kMostFftThreads>(x, stride);
  }

  // Point j of the result belongs at entry(j) of a filter.
  __device__ __forceinline__ void transform_filter(Points& x) const { innermost<false>(x, forward_passes<false>(x)); }

 private:
  static constexpr int32_t kMostInnerStride = kMostFftThreads / kFftPoints;

  __device__ __forceinline__ int32_t first_of(int32_t stride) const {
    return (thread_ & -stride) * kFftPoints + (thread_ & (stride - 1));
  }

  __device__ __forceinline__ Complex<T>* consecutive() const { return &at(kFftPoints * thread_); }

  // A pass has a copy for each stride, whose offsets are constants: computing them would add a quarter to its work.
  template <int32_t kCount, int32_t kMostStride, class Visit>
  __device__ __forceinline__ void for_each_point(int32_t first, int32_t stride, Visit visit) const {
    Complex<T>* start = &at(first);
    with_stride<kMostStride>(stride, [&](auto constant) {
#pragma unroll
      for (int32_t j = 0; j < kCount; ++j) visit(j, start[j * constant + (j * constant >> 4)]);
    });
  }

  // The points come from an aligned group of `writers` threads. Warps that need not wait for each other drift apart, so
  // that one's arithmetic overlaps another's loads.
  __device__ __forceinline__ static void await(int32_t writers) {
    if (writers <= kWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  template <int32_t kMostStride>
  __device__ __forceinline__ void load(Points& x, int32_t stride) const {
    for_each_point<kFftPoints, kMostStride>(first_of(stride), stride,
                                            [&](int32_t j, Complex<T>& point) { x[j] = point; });
  }

  template <int32_t kMostStride>
  __device__ __forceinline__ void store(const Points& x, int32_t stride) const {
    for_each_point<kFftPoints, kMostStride>(first_of(stride), stride,
                                            [&](int32_t j, Complex<T>& point) { point = x[j]; });
  }

  // Multiplies each frequency f by w^f, from stored values of w, w^2, w^4 and w^8.
  template <bool kInverse>
  __device__ __forceinline__ void twiddle(Points& x, int32_t stride) const {
    const Complex<T>* stored = twiddles_ + twiddle_index(stride, thread_ & (stride - 1), 0);
    const auto power = [&](int32_t bit) { return kInverse ? conj(stored[bit * stride]) : stored[bit * stride]; };
    const Complex<T> w1 = power(0);
    const Complex<T> w2 = power(1);
    const Complex<T> w4 = power(2);
    const Complex<T> w8 = power(3);
    const Complex<T> high[] = {{}, w8, w4, w4 * w8};
#pragma unroll
    for (int32_t a = 0; a < 4; ++a) {
      const Complex<T> low = a == 1 ? w2 : (a == 2 ? w1 : w1 * w2);
#pragma unroll
      for (int32_t b = 0; b < 4; ++b) {
        if (a + b > 0) x[4 * a + b] = x[4 * a + b] * (a == 0 ? high[b] : (b == 0 ? low : low * high[b]));
      }
    }
  }

  // All radix-16 passes but the innermost. Leaves 16 consecutive points in x, and returns the radix that remains.
  template <bool kHalfZero>
  __device__ __forceinline__ int32_t forward_passes(Points& x) const {
    int32_t stride = threads_;
    small_dft<kFftPoints, false, kHalfZero>(x);
    twiddle<false>(x, stride);
    store<kMostFftThreads>(x, stride);
#pragma unroll 1
    while (stride > kFftPoints) {
      await(stride);
      stride /= kFftPoints;
      load<kMostInnerStride>(x, stride);
      small_dft<kFftPoints, false>(x);
      twiddle<false>(x, stride);
      store<kMostInnerStride>(x, stride);
    }
    await(stride);
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) x[j] = consecutive()[j];
    return stride;
  }

  template <int32_t kMostStride>
  __device__ __forceinline__ void inverse_pass(Points& x, int32_t stride) const {
    await(stride);
    load<kMostStride>(x, stride);
    twiddle<true>(x, stride);
    small_dft<kFftPoints, true>(x);
  }

  // 16 / radix DFTs of `radix` consecutive points.
  template <bool kInverse, int32_t kSize = kFftPoints>
  __device__ __forceinline__ static void innermost(Points& x, int32_t radix) {
    if constexpr (kSize > 1) {
      if constexpr (kInverse) innermost<true, kSize / 2>(x, radix);
      if (radix >= kSize) {
#pragma unroll
        for (int32_t first = 0; first < kFftPoints; first += kSize) radix2_level<kSize, kInverse, false>(x + first);
      }
      if constexpr (!kInverse) innermost<false, kSize / 2>(x, radix);
    }
  }

  Complex<T>* memory_;
  const Complex<T>* twiddles_;
  int32_t threads_;
  int32_t thread_;
};

}  // namespace healfft::core
