#include "src/cpu/points.hpp"

#include "kernels/portable/points/kernel_set.hpp"
#include "src/cpu/radix_sort.hpp"

namespace healfft::core {
namespace {

class CpuPointKernels final : public CpuSortingKernels<PointKernel, PointKernels> {
 public:
  using CpuSortingKernels::CpuSortingKernels;

  void gather(healfft_stream /*stream*/, const InterpolationJob& job, const WindowTable& window) const override {
    gather_on_cpu(cores_, job, window);
  }

  void spread(healfft_stream /*stream*/, const InterpolationJob& job, const WindowTable& window) const override {
    spread_on_cpu(cores_, job, window);
  }
};

}  // namespace

std::unique_ptr<PointKernels> make_cpu_point_kernels(const Cores& cores) {
  return std::make_unique<CpuPointKernels>(cores);
}

}  // namespace healfft::core
