// A set of sweeps and reductions, with a sort.
#pragma once

#include "kernels/points/sort.hpp"
#include "src/base/backend.hpp"
#include "src/base/workspace.hpp"
#include "src/cuda/light_kernels.hpp"

namespace healfft::core {

template <class Kernel, class Interface = SortingKernels<Kernel>>
class CudaSortingKernels : public CudaKernels<Kernel, Interface> {
 public:
  CudaSortingKernels(const PlanSpec& spec, const Backend& backend)
      : CudaKernels<Kernel, Interface>(backend.planning_stream(), spec) {
    load_sort(backend);
  }

  size_t sort_scratch_bytes(const SortJob& job) const final {
    size_t bytes = 0;
    const uint32_t* sorted = nullptr;
    check(launch_sort(nullptr, job, nullptr, bytes, sorted), "size the sort of the points");
    return bytes;
  }

  const uint32_t* sort(healfft_stream stream, const SortJob& job, std::byte* scratch) const final {
    size_t bytes = sort_scratch_bytes(job);
    const uint32_t* sorted = nullptr;
    check(launch_sort(stream, job, scratch, bytes, sorted), "launch the sort of the points");
    return sorted;
  }

 private:
  // CUB has one kernel for what fits a block, and others for more. Only using them loads them.
  void load_sort(const Backend& backend) const {
    constexpr int64_t kMany = 1 << 15;
    SortJob job{kMany, 1};
    const auto carve = [&](Carver& carver) {
      for (int32_t*& keys : job.keys) keys = carver.take<int32_t>(kMany);
      for (uint32_t*& indices : job.indices) indices = carver.take<uint32_t>(kMany);
      return carver.take(sort_scratch_bytes(job));
    };
    Carver sizing;
    carve(sizing);
    const auto memory = backend.allocate_owned(sizing.bytes());
    check(cudaMemsetAsync(memory.get(), 0, sizing.bytes(), backend.planning_stream()), "clear memory");
    Carver carver(memory.get());
    std::byte* scratch = carve(carver);
    sort(backend.planning_stream(), job, scratch);
    job.count = 2;
    sort(backend.planning_stream(), job, scratch);
    backend.wait(backend.planning_stream());
  }
};

}  // namespace healfft::core
