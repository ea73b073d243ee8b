// The two convolutions of each line of a meridian stage, between its cuFFT batches.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/portable/grid/meridians.hpp"

namespace healfft::core {

enum class FilterStep {
  kWholeOnChip,  // lines -> lines
  kPad,          // lines -> padded
  kMultiply,     // each entry of padded by that of the filter
  kUnpad         // padded -> lines
};

template <class T>
struct MeridianLines {
  MeridianSpectrum<T> spectrum;
  const Complex<T>* filter = nullptr;
  const Complex<T>* twiddles = nullptr;  // on chip only
  int32_t count = 0;
  Complex<T>* lines = nullptr;   // [line][frequency]
  Complex<T>* padded = nullptr;  // [line][parity][entry]; off chip only
};

// `shared_bytes` is the device's limit.
template <class T>
cudaError_t load_meridian_filter(int32_t shared_bytes);
template <class T>
cudaError_t launch_filter_step(cudaStream_t stream, FilterStep step, const MeridianLines<T>& batch);

}  // namespace healfft::core
