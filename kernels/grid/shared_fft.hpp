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

// Where exp(-2 pi i 2^bit position / (16 stride)) lies, for bit < 4 and position < stride, a power of two.
HEALFFT_HD int32_t twiddle_index(int32_t stride, int32_t position, int32_t bit) {
  return (4 + bit) * stride + position;
}
// In complex numbers.
HEALFFT_HD int32_t shared_fft_size(int32_t length) { return length + length / kFftPoints; }

// They serve shorter lengths too.
template <class T>
std::vector<Complex<T>> on_chip_twiddles(int32_t length) {
  const int32_t longest_stride = length / kFftPoints;
  std::vector<Complex<T>> twiddles(twiddle_index(2 * longest_stride, 0, 0));
  for (int32_t stride = 1; stride <= longest_stride; stride *= 2) {
    for (int32_t position = 0; position < stride; ++position) {
      for (int32_t bit = 0; bit < 4; ++bit) {
        twiddles[twiddle_index(stride, position, bit)] =
            conj(half_turns(position << bit, stride * kFftPoints / 2)).as<T>();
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
