#include <cub/device/device_radix_sort.cuh>

#include "kernels/points/sort.hpp"

namespace healfft::core {

cudaError_t launch_sort(cudaStream_t stream, const SortJob& job, std::byte* scratch, size_t& scratch_bytes,
                        const uint32_t*& sorted) {
  cub::DoubleBuffer keys(reinterpret_cast<uint32_t*>(job.keys[0]), reinterpret_cast<uint32_t*>(job.keys[1]));
  cub::DoubleBuffer indices(job.indices[0], job.indices[1]);
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, indices,
                                                             static_cast<uint32_t>(job.count), 0, job.key_bits, stream);
  sorted = indices.Current();
  return status;
}

}  // namespace healfft::core
