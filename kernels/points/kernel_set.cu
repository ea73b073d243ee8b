#include "kernels/portable/points/kernel_set.hpp"

#include "kernels/base/kernel_set.cuh"

namespace healfft::core {

template struct CudaKernelSet<PointKernel>;

}  // namespace healfft::core
