// Whole FFTs in shared memory of the caps, which are the rings outside a belt: one launch, one read and one write.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/grid/shared_fft.hpp"
#include "kernels/portable/grid/ring_shift.hpp"

namespace healfft::core {

constexpr int32_t kMostCapGroups = 13;  // the powers of two, and 1536, 2560, 3072, 5120 and 6144
static_assert(kShortestOnChip == 64 && kLongestOnChip == 8192);

// A ring's padded convolution, then the stash for half of its spectrum. In complex numbers.
HEALFFT_HD int32_t cap_line_size(int32_t length) { return shared_fft_size(length) + length / 2; }

struct CapGroup {
  int32_t length = 0;
  int32_t threads = 0;  // of a ring
  int32_t first_ring = 0;
  int32_t rings = 0;
};

template <class T>
struct CapPlan {
  RingTables<T> tables;
  const FftRing* rings = nullptr;
  const Complex<T>* twiddles = nullptr;
  CapGroup groups[kMostCapGroups];  // shortest first
  int32_t group_count = 0;
  bool halved = true;  // whether the groups are GroupKind::kHalvedOnChip
};

// Also lets the kernels have `shared_bytes`, the device's limit.
template <class T>
cudaError_t load_cap_kernels(const CapPlan<T>& plan, int32_t shared_bytes);
template <class T>
cudaError_t launch_cap_rings(cudaStream_t stream, const CapPlan<T>& plan, const RingJob& job, bool forward);

}  // namespace healfft::core
