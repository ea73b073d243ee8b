// The kernels on HEALPix's pixels, on a CPU.
#pragma once

#include <memory>

#include "src/base/kernels.hpp"
#include "src/cpu/simd.hpp"

namespace healfft::core {

std::unique_ptr<const SortingKernels<PixelKernel>> make_cpu_pixel_kernels(const Cores& cores);

}  // namespace healfft::core
