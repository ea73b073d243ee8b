// The gather from the fine grid to points, and its adjoint, the spread.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/portable/points/interpolation.hpp"

namespace healfft::core {

cudaError_t load_gather_kernels(Precision precision, int32_t width);
cudaError_t load_spread_kernels(Precision precision, Precision arithmetic, int32_t width);
cudaError_t launch_gather(cudaStream_t stream, const InterpolationJob& job, const WindowTable& window);
cudaError_t launch_spread(cudaStream_t stream, Precision arithmetic, const InterpolationJob& job,
                          const WindowTable& window);

}  // namespace healfft::core
