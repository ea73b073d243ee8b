#include "src/cuda/points.hpp"

#include "kernels/points/interpolate.hpp"
#include "kernels/portable/points/kernel_set.hpp"
#include "src/cuda/sorting_kernels.hpp"

namespace healfft::core {
namespace {

class CudaPointKernels final : public CudaSortingKernels<PointKernel, PointKernels> {
 public:
  CudaPointKernels(const PlanSpec& spec, const Backend& backend)
      : CudaSortingKernels(spec, backend), arithmetic_(spec.arithmetic()) {
    check(load_gather_kernels(spec.precision, spec.points.value().window.width), "load the point kernels");
    check(load_spread_kernels(spec.precision, arithmetic_, spec.points.value().window.width), "load the point kernels");
  }

  void gather(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const override {
    check(launch_gather(stream, job, window), "launch the gather");
  }

  void spread(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const override {
    check(launch_spread(stream, arithmetic_, job, window), "launch the spread");
  }

 private:
  Precision arithmetic_;
};

}  // namespace

std::unique_ptr<PointKernels> make_cuda_point_kernels(const PlanSpec& spec, const Backend& backend) {
  return std::make_unique<CudaPointKernels>(spec, backend);
}

}  // namespace healfft::core
