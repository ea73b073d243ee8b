#include "kernels/portable/grid/kernel_set.hpp"

#include "kernels/base/kernel_set.cuh"

namespace healfft::core {

template struct CudaKernelSet<GridKernel>;
template struct CudaKernelSet<MeridianKernel>;

}  // namespace healfft::core
