// A cyclic convolution in shared memory, by a power of two of threads. In the outer pass each holds 10, 12 or 16
// points. In the inner passes length / 16 threads hold 16 each; any others, which must be whole warps, wait.
//
// The forward FFT decimates in frequency and the inverse in time, so neither reorders its data: the filter is simply
// stored in the order that the forward FFT leaves. In every pass a thread writes just the points that it read.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/grid/register_dft.cuh"

namespace healfft::core {

// Calls visit() with the stride as a constant. It is a power of two from 2 to kStride.
template <int32_t kStride, class Visit>
__device__ __forceinline__ void with_stride(int32_t stride, Visit visit) {
  if constexpr (kStride > 2) {
    if (stride < kStride) return with_stride<kStride / 2>(stride, visit);
  }
  visit(std::integral_constant<int32_t, kStride>{});
}

// Every thread of the block must make the same calls, with the same length. That is a power of two unless kMixedRadix.
template <class T, bool kMixedRadix = false>
class SharedFft {
 public:
  using Points = Complex<T>[kFftPoints];

  __device__ __forceinline__ SharedFft(Complex<T>* memory, const Complex<T>* twiddles, int32_t length, int32_t thread)
      : memory_(memory),
        twiddles_(twiddles),
        radix_(kMixedRadix ? outer_radix(length) : kFftPoints),
        threads_(length / radix_),
        thread_(thread) {}

  __device__ __forceinline__ int32_t length() const { return radix_ * threads_; }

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
    outer_forward_pass<kHalfZero>(x);
    if (has_inner_points()) {
      const int32_t rest = inner_forward_passes(x);
#pragma unroll
      for (int32_t j = 0; j < kFftPoints; ++j) x[j] = x[j] * filter[filter_entry(j)];
      inner_inverse_passes(x, rest);
    }
    await_all();
    with_radix([&](auto radix) { inverse_pass<radix, kMostFftThreads>(x, threads_); });
  }

  // In place, into the order that convolve() reads.
  __device__ __forceinline__ void transform_filter(Complex<T>* filter) const {
    Points x;
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) x[j] = j < radix_ ? filter[entry(j)] : Complex<T>{};
    outer_forward_pass<false>(x);
    if (!has_inner_points()) return;
    inner_forward_passes(x);
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) filter[filter_entry(j)] = x[j];
  }

 private:
  static constexpr int32_t kMostInnerStride = kMostFftThreads / kFftPoints;
  static_assert(kMostInnerStride <= kWarp, "an inner pass waits only for its own warp");

  __device__ __forceinline__ int32_t inner_threads() const { return kMixedRadix ? length() >> 4 : threads_; }
  __device__ __forceinline__ bool has_inner_points() const { return !kMixedRadix || thread_ < inner_threads(); }
  __device__ __forceinline__ int32_t filter_entry(int32_t j) const { return thread_ + j * inner_threads(); }

  // Calls visit() with the outer pass's radix as a constant.
  template <class Visit>
  __device__ __forceinline__ void with_radix(Visit visit) const {
    if constexpr (kMixedRadix) {
      if (radix_ == 10) return visit(std::integral_constant<int32_t, 10>{});
      if (radix_ == 12) return visit(std::integral_constant<int32_t, 12>{});
    }
    visit(std::integral_constant<int32_t, kFftPoints>{});
  }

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

  // Warps that need not wait for each other drift apart, so that one's arithmetic overlaps another's loads.
  __device__ __forceinline__ void await_all() const {
    if (threads_ <= kWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  template <int32_t kRadix, int32_t kMostStride>
  __device__ __forceinline__ void load(Points& x, int32_t stride) const {
    for_each_point<kRadix, kMostStride>(first_of(stride), stride, [&](int32_t j, Complex<T>& point) { x[j] = point; });
  }

  template <int32_t kRadix, int32_t kMostStride>
  __device__ __forceinline__ void store(const Points& x, int32_t stride) const {
    for_each_point<kRadix, kMostStride>(first_of(stride), stride, [&](int32_t j, Complex<T>& point) { point = x[j]; });
  }

  // Multiplies each frequency f by w^f, from stored values of w, w^2, w^4 and w^8.
  template <int32_t kRadix, bool kInverse>
  __device__ __forceinline__ void twiddle(Points& x, int32_t stride) const {
    const Complex<T>* stored = twiddles_ + twiddle_index(kRadix, stride, thread_ & (stride - 1), 0);
    const auto power = [&](int32_t bit) { return kInverse ? conj(stored[bit * stride]) : stored[bit * stride]; };
    const Complex<T> w1 = power(0);
    const Complex<T> w2 = power(1);
    const Complex<T> w4 = power(2);
    const Complex<T> w8 = power(3);
    const Complex<T> low[] = {{}, w1, w2, w1 * w2};
    const Complex<T> high[] = {{}, w4, w8, w4 * w8};
#pragma unroll
    for (int32_t j = 1; j < kRadix; ++j) {
      const int32_t a = frequency_at<kRadix>(j) % 4;
      const int32_t b = frequency_at<kRadix>(j) / 4;
      x[j] = x[j] * (a == 0 ? high[b] : (b == 0 ? low[a] : low[a] * high[b]));
    }
  }

  template <int32_t kRadix, int32_t kMostStride, bool kHalfZero>
  __device__ __forceinline__ void forward_pass(Points& x, int32_t stride) const {
    small_dft<kRadix, false, kHalfZero>(x);
    twiddle<kRadix, false>(x, stride);
    store<kRadix, kMostStride>(x, stride);
  }

  template <int32_t kRadix, int32_t kMostStride>
  __device__ __forceinline__ void inverse_pass(Points& x, int32_t stride) const {
    load<kRadix, kMostStride>(x, stride);
    twiddle<kRadix, true>(x, stride);
    small_dft<kRadix, true>(x);
  }

  template <bool kHalfZero>
  __device__ __forceinline__ void outer_forward_pass(Points& x) const {
    with_radix([&](auto radix) { forward_pass<radix, kMostFftThreads, kHalfZero>(x, threads_); });
    await_all();
  }

  // Leaves 16 frequencies in x, and returns the radix of the innermost pass.
  __device__ __forceinline__ int32_t inner_forward_passes(Points& x) const {
    int32_t stride = threads_;
#pragma unroll 1
    while (stride > kFftPoints) {
      stride /= kFftPoints;
      load<kFftPoints, kMostInnerStride>(x, stride);
      forward_pass<kFftPoints, kMostInnerStride, false>(x, stride);
      __syncwarp();
    }
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) x[j] = consecutive()[j];
    innermost<false>(x, stride);
    return stride;
  }

  __device__ __forceinline__ void inner_inverse_passes(Points& x, int32_t innermost_radix) const {
    innermost<true>(x, innermost_radix);
#pragma unroll
    for (int32_t j = 0; j < kFftPoints; ++j) consecutive()[j] = x[j];
#pragma unroll 1
    for (int32_t stride = innermost_radix; stride < threads_; stride *= kFftPoints) {
      __syncwarp();
      inverse_pass<kFftPoints, kMostInnerStride>(x, stride);
      store<kFftPoints, kMostInnerStride>(x, stride);
    }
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
  int32_t radix_;  // of the outer pass
  int32_t threads_;
  int32_t thread_;
};

}  // namespace healfft::core
