// The sizes and tables of a convolution in shared memory; shared_fft.cuh has the device's side.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

#include "kernels/portable/base/complex.hpp"

namespace healfft::core {

constexpr int32_t kFftPoints = 16;  // of a thread
constexpr int32_t kShortestOnChip = 64;
constexpr int32_t kLongestOnChip = 8192;
constexpr int32_t kMostFftThreads = kLongestOnChip / kFftPoints;

// A length is a power of two of threads, times the radix of its outer pass.
HEALFFT_HD int32_t outer_radix(int32_t length) { return length % 5 == 0 ? 10 : (length % 3 == 0 ? 12 : kFftPoints); }
HEALFFT_HD int32_t fft_threads(int32_t length) { return length / outer_radix(length); }

// Where exp(-2 pi i 2^bit position / (radix stride)) lies, for bit < 4 and position < stride, a power of two.
HEALFFT_HD int32_t twiddle_index(int32_t radix, int32_t stride, int32_t position, int32_t bit) {
  const int32_t first_row = radix == kFftPoints ? 12 : (radix == 12 ? 16 : 20);  // of 12 to 23, so that strides abut
  return (first_row + bit) * stride + position;
}
// In complex numbers.
HEALFFT_HD int32_t shared_fft_size(int32_t length) { return length + length / kFftPoints; }

// They serve shorter lengths too.
template <class T>
std::vector<Complex<T>> on_chip_twiddles(int32_t length) {
  const int32_t longest_stride = fft_threads(length);
  std::vector<Complex<T>> twiddles(twiddle_index(kFftPoints, 2 * longest_stride, 0, 0));
  for (const int32_t radix : {kFftPoints, 12, 10}) {
    for (int32_t stride = 1; stride <= longest_stride; stride *= 2) {
      for (int32_t position = 0; position < stride; ++position) {
        for (int32_t bit = 0; bit < 4; ++bit) {
          twiddles[twiddle_index(radix, stride, position, bit)] =
              conj(half_turns(position << bit, stride * radix / 2)).as<T>();
        }
      }
    }
  }
  return twiddles;
}

// For planning. Transforms `count` consecutive filters of one length in place. `shared_bytes` is the device's limit.
template <class T>
cudaError_t transform_on_chip_filters(cudaStream_t stream, int32_t shared_bytes, const Complex<T>* twiddles,
                                      Complex<T>* filters, int32_t length, int32_t count);

}  // namespace healfft::core
