#include "src/cpu/kernel_loader.hpp"

#include <omp.h>

#include "kernels/portable/grid/kernel_set.hpp"
#include "kernels/portable/spectra/kernel_set.hpp"
#include "kernels/portable/split/kernel_set.hpp"
#include "kernels/portable/transform/kernel_set.hpp"
#include "src/cpu/coupling.hpp"
#include "src/cpu/legendre.hpp"
#include "src/cpu/light_kernels.hpp"
#include "src/cpu/lowpass.hpp"
#include "src/cpu/meridian_stage.hpp"
#include "src/cpu/pixels.hpp"
#include "src/cpu/points.hpp"
#include "src/cpu/ring_stage.hpp"

namespace healfft::core {
namespace {

class CpuKernelLoader final : public KernelLoader {
 public:
  CpuKernelLoader(const PlanSpec& spec, Backend& backend)
      : spec_(spec),
        backend_(backend),
        cores_{spec.threads > 0 ? spec.threads : omp_get_max_threads(), simd_width(spec.tuning.widest_simd)} {}

  LoadedKernels<GridKernel> load_grid_kernels() const override { return load<GridKernel>(); }
  LoadedKernels<VectorKernel> load_vector_kernels() const override { return load<VectorKernel>(); }
  LoadedKernels<RotationKernel> load_rotation_kernels() const override { return load<RotationKernel>(); }
  LoadedKernels<SpectrumKernel> load_spectrum_kernels() const override { return load<SpectrumKernel>(); }
  LoadedKernels<RingStatisticKernel> load_ring_statistic_kernels() const override {
    return load<RingStatisticKernel>();
  }
  LoadedKernels<SplitKernel> load_split_kernels() const override { return load<SplitKernel>(); }
  LoadedKernels<CouplingKernel> load_coupling_kernels() const override { return make_cpu_coupling_kernels(cores_); }
  LoadedKernels<ApodizationKernel> load_apodization_kernels() const override {
    return make_cpu_apodization_kernels(cores_);
  }
  std::unique_ptr<LegendreKernels> load_legendre_kernels() const override { return make_cpu_legendre_kernels(cores_); }
  std::unique_ptr<PointKernels> load_point_kernels() const override { return make_cpu_point_kernels(cores_); }
  std::unique_ptr<const SortingKernels<PixelKernel>> load_pixel_kernels() const override {
    return make_cpu_pixel_kernels(cores_);
  }
  std::unique_ptr<LowpassKernels> load_lowpass_kernels() const override { return make_cpu_lowpass_kernels(cores_); }

  std::unique_ptr<RingStage> plan_ring_stage(const Geometry& geometry,
                                             const Kernels<GridKernel>& kernels) const override {
    return make_cpu_ring_stage({spec_, geometry, backend_, kernels}, cores_);
  }
  std::unique_ptr<MeridianStage> plan_meridian_stage(const Geometry& geometry,
                                                     const Meridian& meridian) const override {
    return make_cpu_meridian_stage({spec_, geometry, meridian, backend_}, cores_);
  }

 private:
  template <class Kernel>
  LoadedKernels<Kernel> load() const {
    return std::make_unique<CpuKernels<Kernel>>(cores_);
  }

  const PlanSpec& spec_;
  Backend& backend_;
  Cores cores_;
};

}  // namespace

std::unique_ptr<KernelLoader> make_cpu_kernel_loader(const PlanSpec& spec, Backend& backend) {
  return std::make_unique<CpuKernelLoader>(spec, backend);
}

}  // namespace healfft::core
