// The whole interpolated quadrature in one kernel, for a meridian that fits in shared memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/portable/grid/meridians.hpp"

namespace healfft::core {

template <class T>
struct HalfStepTables {
  int32_t length = 0;  // of the convolution: the meridian's N, or at least 2N
  const Complex<T>* twiddles = nullptr;
  const Complex<T>* filter = nullptr;
  const Complex<T>* weights = nullptr;  // twice the weight of theta = k pi / N, as the real part of entry k mod N
};

// `shared_bytes` is the device's limit.
template <class T>
cudaError_t load_half_steps(int32_t shared_bytes);
template <class T>
cudaError_t launch_half_steps(cudaStream_t stream, const HalfStepTables<T>& tables, const MeridianModes& from,
                              const MeridianModes& to);

}  // namespace healfft::core
