#include "src/cpu/legendre.hpp"

#include <algorithm>

#include "kernels/portable/legendre/kernel_set.hpp"
#include "src/base/backend.hpp"
#include "src/cpu/light_kernels.hpp"
#include "src/cpu/packing.hpp"
#include "src/cpu/transpose.hpp"

namespace healfft::core {
namespace {

class CpuLegendreKernels final : public CpuKernels<LegendreKernel, LegendreKernels> {
 public:
  using CpuKernels::CpuKernels;

  // Nothing here may depend on the thread count, or results would.
  LegendreTraits traits() const override {
    return {.panel_sinks = kCpuPanelSinks,
            .resampling_cost = 1.1,
            .block_cost = 1.25,
            .slab_bytes = 24 * kMebibyte,
            .slab_fraction = 0.3};
  }

  void describe(const Recurrence& /*recurrence*/, int32_t /*fields*/, Paths& paths) const override {
    paths.simd_width = cores_.simd_width;
  }

  size_t scratch_bytes(int32_t sites) const override {
    return cores_.threads * std::max(projection_scratch_bytes(sites), resampling_scratch_bytes(sites));
  }

  void sum_series(healfft_stream /*stream*/, const SeriesJob& job) const override { sum_series_on_cpu(cores_, job); }

  void project_series(healfft_stream /*stream*/, const SeriesJob& job, std::byte* scratch) const override {
    project_series_on_cpu(cores_, job, scratch);
  }

  size_t block_bytes(const BlockJob& job) const override { return cores_.threads * block_scratch_bytes(job); }

  void sum_blocks(healfft_stream /*stream*/, const BlockJob& job, std::byte* scratch) const override {
    sum_blocks_on_cpu(cores_, job, scratch);
  }

  void project_blocks(healfft_stream /*stream*/, const BlockJob& job, std::byte* scratch) const override {
    project_blocks_on_cpu(cores_, job, scratch);
  }

  void resample(healfft_stream /*stream*/, const TransferJob& job, std::byte* scratch) const override {
    resample_on_cpu(cores_, job, scratch);
  }
};

}  // namespace

std::unique_ptr<LegendreKernels> make_cpu_legendre_kernels(const Cores& cores) {
  return std::make_unique<CpuLegendreKernels>(cores);
}

}  // namespace healfft::core
