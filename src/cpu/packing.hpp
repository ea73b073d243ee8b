// The packing of one scalar field, in plain loops that find an order's weights once for several items.
#pragma once

#include "kernels/portable/legendre/packing_sweeps.hpp"
#include "src/cpu/simd.hpp"

namespace healfft::core {

// CpuKernels takes these overloads in place of the general one.
void run_job(const Cores& cores, const PackCoefficients<double, 1, 0>& sweep);
void run_job(const Cores& cores, const UnpackCoefficients<double, 1, 0>& sweep);

}  // namespace healfft::core
