// What the two projections in blocks share.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/portable/legendre/blocks.hpp"

namespace healfft::core {

// For a type whose members have initialisers, which a __shared__ variable may not.
template <class T>
__device__ __forceinline__ T& static_shared_memory() {
  alignas(T) __shared__ std::byte memory[sizeof(T)];
  return *reinterpret_cast<T*>(memory);
}

// Of a value that no lane has otherwise. Unless it knows that, the compiler copies a product's sums at each branch.
__device__ __forceinline__ int32_t same_in_warp(int32_t value) { return __shfl_sync(kWholeWarp, value, 0); }

// [track][real]: the even and the odd sum. These are rows g and g + 8 of a product's left-hand side, and lane 4g + q
// loads them for rows 2q and 2q + 1 of each eight. The padding keeps that clear of bank conflicts.
using RowSums = double2[2 * kBlockTracks + 1];

__device__ __forceinline__ void set_track(RowSums& row, int32_t track, const PairDouble& sums) {
  row[2 * track] = {sums.first.re, sums.second.re};
  row[2 * track + 1] = {sums.first.im, sums.second.im};
}

}  // namespace healfft::core
