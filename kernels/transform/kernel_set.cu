#include "kernels/portable/transform/kernel_set.hpp"

#include "kernels/base/kernel_set.cuh"
#include "kernels/base/segmented_reduce.cuh"

namespace healfft::core {

template struct CudaKernelSet<VectorKernel>;
template struct CudaKernelSet<RotationKernel>;

}  // namespace healfft::core
