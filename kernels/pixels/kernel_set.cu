#include "kernels/portable/pixels/kernel_set.hpp"

#include "kernels/base/kernel_set.cuh"
#include "kernels/base/segmented_reduce.cuh"

namespace healfft::core {

template struct CudaKernelSet<PixelKernel>;

}  // namespace healfft::core
