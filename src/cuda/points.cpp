#include "src/cuda/points.hpp"

#include <vector>

#include "kernels/points/interpolate.hpp"
#include "kernels/points/sort.hpp"
#include "kernels/portable/points/kernel_set.hpp"
#include "src/cuda/light_kernels.hpp"

namespace healfft::core {
namespace {

class CudaPointKernels final : public CudaKernels<PointKernel, PointKernels> {
 public:
  CudaPointKernels(const PlanSpec& spec, const Backend& backend)
      : CudaKernels(backend.planning_stream(), spec), arithmetic_(spec.arithmetic()) {
    check(load_gather_kernels(spec.precision, spec.points.value().window.width), "load the point kernels");
    check(load_spread_kernels(spec.precision, arithmetic_, spec.points.value().window.width), "load the point kernels");
    // CUB has one kernel for what fits a block, and others for more. Only using them loads them.
    for (const int32_t count : {2, 1 << 15}) sort_zeros(backend, count);
  }

  size_t sort_scratch_bytes(const SortJob& job) const override {
    size_t bytes = 0;
    const uint32_t* sorted = nullptr;
    check(launch_sort(nullptr, job, nullptr, bytes, sorted), "size the sort of the points");
    return bytes;
  }

  const uint32_t* sort(healfft_stream stream, const SortJob& job, std::byte* scratch) const override {
    size_t bytes = sort_scratch_bytes(job);
    const uint32_t* sorted = nullptr;
    check(launch_sort(stream, job, scratch, bytes, sorted), "launch the sort of the points");
    return sorted;
  }

  void gather(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const override {
    check(launch_gather(stream, job, window), "launch the gather");
  }

  void spread(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const override {
    check(launch_spread(stream, arithmetic_, job, window), "launch the spread");
  }

 private:
  void sort_zeros(const Backend& backend, int64_t count) const {
    const auto keys = backend.upload_owned(std::vector<int32_t>(2 * count));
    const auto indices = backend.upload_owned(std::vector<uint32_t>(2 * count));
    const SortJob job{count, 1, {keys.get(), keys.get() + count}, {indices.get(), indices.get() + count}};
    const auto scratch = backend.allocate_owned(sort_scratch_bytes(job));
    sort(backend.planning_stream(), job, scratch.get());
    backend.wait(backend.planning_stream());
  }

  Precision arithmetic_;
};

}  // namespace

std::unique_ptr<PointKernels> make_cuda_point_kernels(const PlanSpec& spec, const Backend& backend) {
  return std::make_unique<CudaPointKernels>(spec, backend);
}

}  // namespace healfft::core
