#include "src/cpu/pixels.hpp"

#include "kernels/portable/pixels/kernel_set.hpp"
#include "src/cpu/radix_sort.hpp"

namespace healfft::core {

std::unique_ptr<const SortingKernels<PixelKernel>> make_cpu_pixel_kernels(const Cores& cores) {
  return std::make_unique<CpuSortingKernels<PixelKernel>>(cores);
}

}  // namespace healfft::core
