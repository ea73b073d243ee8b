// The transpose between rings and nodes, in the order that suits one thread rather than a warp.
#pragma once

#include "kernels/portable/legendre/transfer.hpp"
#include "src/cpu/simd.hpp"

namespace healfft::core {

// CpuKernels takes this overload in place of the general one.
void run_job(const Cores& cores, const TransposeModes<double>& sweep);

}  // namespace healfft::core
