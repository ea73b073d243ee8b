#include "kernels/portable/coupling/kernel_set.hpp"

#include "kernels/base/kernel_set.cuh"
#include "kernels/coupling/march.cuh"

namespace healfft::core {

template struct CudaKernelSet<CouplingKernel>;
template struct CudaKernelSet<ApodizationKernel>;

}  // namespace healfft::core
