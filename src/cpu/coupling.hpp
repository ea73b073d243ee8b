// The CPU's kernels for coupling matrices and apodisation.
#pragma once

#include "src/base/kernels.hpp"
#include "src/cpu/simd.hpp"

namespace healfft::core {

LoadedKernels<CouplingKernel> make_cpu_coupling_kernels(const Cores& cores);
LoadedKernels<ApodizationKernel> make_cpu_apodization_kernels(const Cores& cores);

}  // namespace healfft::core
