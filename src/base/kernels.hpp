// How a plan gets the kernels of each stage from its back end. It loads those that it can run, and no others.
// The stages define the types that are only named here, so none of them depends on another's.
#pragma once

#include <memory>

#include "kernels/portable/base/precision.hpp"
#include "src/base/plan_spec.hpp"

namespace healfft::core {

class Geometry;
class LegendreKernels;
class LowpassKernels;
class MeridianStage;
class PointKernels;
class RingStage;
struct ApodizationKernel;
struct CouplingKernel;
struct GridKernel;
struct Meridian;
struct MeridianKernel;
struct PixelKernel;
struct RingStatisticKernel;
struct RotationKernel;
struct SortJob;
struct SpectrumKernel;
struct SplitKernel;
struct VectorKernel;

// A loaded set of sweeps and reductions: running one never waits.
template <class Kernel>
class Kernels {
 public:
  virtual ~Kernels() = default;
  virtual void run(healfft_stream stream, const Kernel& kernel) const = 0;

  // Runs the instance of that arithmetic.
  template <template <class> class Job, class... Args>
  void run_in(Precision arithmetic, healfft_stream stream, const Args&... args) const {
    with_real(arithmetic, [&]<class Real>(Real /*zero*/) { run(stream, Job<Real>{args...}); });
  }
};

// The same, with a sort.
template <class Kernel>
class SortingKernels : public Kernels<Kernel> {
 public:
  virtual size_t sort_scratch_bytes(const SortJob& job) const = 0;
  // Returns whichever of the job's arrays has the sorted indices. The keys are in the same one of theirs.
  virtual const uint32_t* sort(healfft_stream stream, const SortJob& job, std::byte* scratch) const = 0;
};

template <class Kernel>
using LoadedKernels = std::unique_ptr<const Kernels<Kernel>>;

class KernelLoader {
 public:
  virtual ~KernelLoader() = default;

  virtual LoadedKernels<GridKernel> load_grid_kernels() const = 0;
  virtual LoadedKernels<VectorKernel> load_vector_kernels() const = 0;
  virtual LoadedKernels<RotationKernel> load_rotation_kernels() const = 0;
  virtual LoadedKernels<SpectrumKernel> load_spectrum_kernels() const = 0;
  virtual LoadedKernels<RingStatisticKernel> load_ring_statistic_kernels() const = 0;
  virtual LoadedKernels<SplitKernel> load_split_kernels() const = 0;
  virtual LoadedKernels<CouplingKernel> load_coupling_kernels() const = 0;
  virtual LoadedKernels<ApodizationKernel> load_apodization_kernels() const = 0;
  virtual std::unique_ptr<LegendreKernels> load_legendre_kernels() const = 0;
  virtual std::unique_ptr<PointKernels> load_point_kernels() const = 0;
  virtual std::unique_ptr<const SortingKernels<PixelKernel>> load_pixel_kernels() const = 0;
  // Null if the device cannot run them.
  virtual std::unique_ptr<LowpassKernels> load_lowpass_kernels() const = 0;
  virtual std::unique_ptr<RingStage> plan_ring_stage(const Geometry& geometry,
                                                     const Kernels<GridKernel>& kernels) const = 0;
  virtual std::unique_ptr<MeridianStage> plan_meridian_stage(const Geometry& geometry,
                                                             const Meridian& meridian) const = 0;
};

}  // namespace healfft::core
