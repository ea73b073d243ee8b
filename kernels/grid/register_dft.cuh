// DFTs of the points that one thread holds: a power of two of them up to 16, or 10, or 12.
#pragma once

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

template <int32_t kSize>
constexpr int32_t kOddPart = kSize / (kSize & -kSize);

// One radix-2 level over kSize points. kHalfZero says that the upper half is zero.
// It leaves frequencies 2g to the lower half and kOddPart + 2g to the upper, which needs only 16th roots of unity.
template <int32_t kSize, bool kInverse, bool kHalfZero, int32_t kIndex = 0, class T>
__device__ __forceinline__ void radix2_level(Complex<T>* x) {
  if constexpr (kIndex < kSize / 2) {
    constexpr int32_t kTurn = kIndex * kOddPart<kSize> * kFftPoints / kSize % kFftPoints;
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

// Frequencies f and -f, from their sums over cosines and over sines.
template <bool kInverse, class T>
__device__ __forceinline__ void join(Complex<T> cosines, Complex<T> sines, Complex<T>& plus, Complex<T>& minus) {
  const Complex<T> turned = rotated<kFftPoints / 4, kInverse>(sines);
  plus = cosines + turned;
  minus = cosines - turned;
}

template <bool kInverse, class T>
__device__ __forceinline__ void dft_of_three(Complex<T>* x) {
  constexpr auto kSin = static_cast<T>(0.86602540378443864676);
  const Complex<T> sum = x[1] + x[2];
  join<kInverse>(x[0] - T{0.5} * sum, kSin * (x[1] - x[2]), x[1], x[2]);
  x[0] = x[0] + sum;
}

template <bool kInverse, class T>
__device__ __forceinline__ void dft_of_five(Complex<T>* x) {
  constexpr auto kCos1 = static_cast<T>(0.30901699437494742410);
  constexpr auto kCos2 = static_cast<T>(-0.80901699437494742410);
  constexpr auto kSin1 = static_cast<T>(0.95105651629515357212);
  constexpr auto kSin2 = static_cast<T>(0.58778525229247312917);
  const Complex<T> sum1 = x[1] + x[4];
  const Complex<T> sum2 = x[2] + x[3];
  const Complex<T> difference1 = x[1] - x[4];
  const Complex<T> difference2 = x[2] - x[3];
  join<kInverse>(x[0] + kCos1 * sum1 + kCos2 * sum2, kSin1 * difference1 + kSin2 * difference2, x[1], x[4]);
  join<kInverse>(x[0] + kCos2 * sum1 + kCos1 * sum2, kSin2 * difference1 - kSin1 * difference2, x[2], x[3]);
  x[0] = x[0] + (sum1 + sum2);
}

// The frequencies are in the order of frequency_at().
template <int32_t kSize, bool kInverse, bool kHalfZero = false, class T>
__device__ __forceinline__ void small_dft(Complex<T>* x) {
  if constexpr (kSize == 3) {
    dft_of_three<kInverse>(x);
  } else if constexpr (kSize == 5) {
    dft_of_five<kInverse>(x);
  } else if constexpr (kSize > 1) {
    if constexpr (!kInverse) radix2_level<kSize, false, kHalfZero>(x);
    small_dft<kSize / 2, kInverse>(x);
    small_dft<kSize / 2, kInverse>(x + kSize / 2);
    if constexpr (kInverse) radix2_level<kSize, true, false>(x);
  }
}

// For a power of two, this reverses the bits.
template <int32_t kSize>
__device__ __forceinline__ int32_t frequency_at(int32_t place) {
  if constexpr (kSize % 2 == 1) {
    return place;
  } else {
    return (place / (kSize / 2) * kOddPart<kSize> + 2 * frequency_at<kSize / 2>(place % (kSize / 2))) % kSize;
  }
}

}  // namespace healfft::core
