#include "src/cpu/points.hpp"

#include "kernels/portable/points/kernel_set.hpp"
#include "src/cpu/light_kernels.hpp"

namespace healfft::core {
namespace {

class CpuPointKernels final : public CpuKernels<PointKernel, PointKernels> {
 public:
  using CpuKernels::CpuKernels;

  size_t sort_scratch_bytes(const SortJob& job) const override { return radix_sort_scratch_bytes(cores_, job.count); }

  const uint32_t* sort(healfft_stream /*stream*/, const SortJob& job, std::byte* scratch) const override {
    return radix_sort(cores_, job, scratch);
  }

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
