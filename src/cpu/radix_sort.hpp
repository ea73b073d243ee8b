// A set of sweeps and reductions, with a sort.
#pragma once

#include "kernels/portable/points/sort_job.hpp"
#include "src/cpu/light_kernels.hpp"

namespace healfft::core {

size_t radix_sort_scratch_bytes(const Cores& cores, int64_t count);
const uint32_t* radix_sort(const Cores& cores, const SortJob& job, std::byte* scratch);

template <class Kernel, class Interface = SortingKernels<Kernel>>
class CpuSortingKernels : public CpuKernels<Kernel, Interface> {
 public:
  using CpuKernels<Kernel, Interface>::CpuKernels;

  size_t sort_scratch_bytes(const SortJob& job) const final {
    return radix_sort_scratch_bytes(this->cores_, job.count);
  }

  const uint32_t* sort(healfft_stream /*stream*/, const SortJob& job, std::byte* scratch) const final {
    return radix_sort(this->cores_, job, scratch);
  }
};

}  // namespace healfft::core
