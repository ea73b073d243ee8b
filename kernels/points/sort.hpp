// Sorts points by their keys.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/portable/points/sort_job.hpp"

namespace healfft::core {

// With no scratch, it only sets scratch_bytes. `sorted` becomes one of the job's two arrays of indices.
cudaError_t launch_sort(cudaStream_t stream, const SortJob& job, std::byte* scratch, size_t& scratch_bytes,
                        const uint32_t*& sorted);

}  // namespace healfft::core
