#include "src/cuda/kernel_loader.hpp"

#include "src/cuda/legendre.hpp"
#include "src/cuda/light_kernels.hpp"
#include "src/cuda/lowpass.hpp"
#include "src/cuda/meridian_stage.hpp"
#include "src/cuda/points.hpp"
#include "src/cuda/ring_stage.hpp"
#include "src/cuda/sorting_kernels.hpp"

namespace healfft::core {
namespace {

class CudaKernelLoader final : public KernelLoader {
 public:
  CudaKernelLoader(const PlanSpec& spec, Backend& backend, const Context& context)
      : spec_(spec), backend_(backend), context_(context) {}

  LoadedKernels<GridKernel> load_grid_kernels() const override { return load<GridKernel>(); }
  LoadedKernels<VectorKernel> load_vector_kernels() const override { return load<VectorKernel>(); }
  LoadedKernels<RotationKernel> load_rotation_kernels() const override { return load<RotationKernel>(); }
  LoadedKernels<SpectrumKernel> load_spectrum_kernels() const override { return load<SpectrumKernel>(); }
  LoadedKernels<RingStatisticKernel> load_ring_statistic_kernels() const override {
    return load<RingStatisticKernel>();
  }
  LoadedKernels<SplitKernel> load_split_kernels() const override { return load<SplitKernel>(); }
  LoadedKernels<CouplingKernel> load_coupling_kernels() const override { return load<CouplingKernel>(); }
  LoadedKernels<ApodizationKernel> load_apodization_kernels() const override { return load<ApodizationKernel>(); }

  std::unique_ptr<LegendreKernels> load_legendre_kernels() const override {
    return make_cuda_legendre_kernels(spec_, context_, backend_.planning_stream());
  }

  std::unique_ptr<PointKernels> load_point_kernels() const override { return make_cuda_point_kernels(spec_, backend_); }

  std::unique_ptr<const SortingKernels<PixelKernel>> load_pixel_kernels() const override {
    return std::make_unique<CudaSortingKernels<PixelKernel>>(spec_, backend_);
  }

  std::unique_ptr<LowpassKernels> load_lowpass_kernels() const override {
    return make_cuda_lowpass_kernels(spec_, backend_.planning_stream());
  }

  std::unique_ptr<RingStage> plan_ring_stage(const Geometry& geometry,
                                             const Kernels<GridKernel>& kernels) const override {
    return make_cuda_ring_stage({spec_, geometry, backend_, kernels}, context_);
  }
  std::unique_ptr<MeridianStage> plan_meridian_stage(const Geometry& geometry,
                                                     const Meridian& meridian) const override {
    return make_cuda_meridian_stage({spec_, geometry, meridian, backend_}, context_);
  }

 private:
  template <class Kernel>
  LoadedKernels<Kernel> load() const {
    return std::make_unique<CudaKernels<Kernel>>(backend_.planning_stream(), spec_);
  }

  const PlanSpec& spec_;
  Backend& backend_;
  const Context& context_;
};

}  // namespace

std::unique_ptr<KernelLoader> make_cuda_kernel_loader(const PlanSpec& spec, Backend& backend, const Context& context) {
  return std::make_unique<CudaKernelLoader>(spec, backend, context);
}

}  // namespace healfft::core
