// Runs a sweep (see kernels/portable/base/sweep.hpp) with a warp as its team.
// A warp owns one task of one field, and a lane every 32nd index of each of its loops.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/portable/base/sweep.hpp"

namespace healfft::core {

constexpr int32_t kTeamsPerBlock = 4;

struct WarpTeam {
  std::byte* scratch;

  template <class Body>
  __device__ __forceinline__ void for_each(int32_t count, Body body) const {
    for (auto i = static_cast<int32_t>(threadIdx.x); i < count; i += kWarp) body(i);
    __syncwarp();
  }

  template <int32_t kMost, class Load, class Body>
  __device__ __forceinline__ void gather(int32_t count, Load load, Body body) const {
    constexpr int32_t kRounds = ceil_div(kMost, kWarp);
    const auto lane = static_cast<int32_t>(threadIdx.x);
    decltype(load(0)) loaded[kRounds];
#pragma unroll
    for (int32_t round = 0; round < kRounds; ++round) loaded[round] = load(lesser(round * kWarp + lane, count - 1));
#pragma unroll
    for (int32_t round = 0; round < kRounds; ++round) {
      if (round * kWarp + lane < count) body(round * kWarp + lane, loaded[round]);
    }
    __syncwarp();
  }

  template <int32_t kRounds, class Load, class Body>
  __device__ __forceinline__ void gather_square(int32_t side, Load load, Body body) const {
    static_assert(kLongestSide == kWarp && kLongestSide % kRounds == 0);
    const auto lane = static_cast<int32_t>(threadIdx.x);
    if (side == kWarp) {
#pragma unroll 1
      for (int32_t first = 0; first < kWarp; first += kRounds) {
        decltype(load(0, 0)) loaded[kRounds];
#pragma unroll
        for (int32_t i = 0; i < kRounds; ++i) loaded[i] = load(first + i, lane);
#pragma unroll
        for (int32_t i = 0; i < kRounds; ++i) body(first + i, lane, loaded[i]);
      }
    } else if (lane < side) {
#pragma unroll 1
      for (int32_t round = 0; round < side; ++round) body(round, lane, load(round, lane));
    }
    __syncwarp();
  }
};

// How many blocks a multiprocessor should hold. A sweep that needs few registers may ask for more.
template <class Sweep>
constexpr int32_t resident_blocks() {
  if constexpr (requires { Sweep::kResidentBlocks; })
    return Sweep::kResidentBlocks;
  else
    return 6;
}

template <class Sweep>
__global__ void __launch_bounds__(kWarp* kTeamsPerBlock, resident_blocks<Sweep>())
    run_sweep(const __grid_constant__ Sweep sweep, Tasks tasks) {
  const auto task = static_cast<int32_t>(blockIdx.x * kTeamsPerBlock + threadIdx.y);
  if (task >= tasks.count) return;
  sweep(WarpTeam{dynamic_shared_memory() + size_t{threadIdx.y} * tasks.scratch_bytes}, task,
        static_cast<int32_t>(blockIdx.y));
}

template <IsSweep Sweep>
cudaError_t load_job(cudaStream_t /*stream*/, std::type_identity<Sweep> /*sweep*/) {
  return load(run_sweep<Sweep>);
}

template <IsSweep Sweep>
cudaError_t launch_job(cudaStream_t stream, const Sweep& sweep) {
  const Tasks tasks = sweep.tasks();
  if (tasks.count == 0 || tasks.fields == 0) return cudaSuccess;
  return launch(run_sweep<Sweep>, dim3(ceil_div(tasks.count, kTeamsPerBlock), tasks.fields),
                dim3(kWarp, kTeamsPerBlock), size_t{kTeamsPerBlock} * tasks.scratch_bytes, stream, sweep, tasks);
}

}  // namespace healfft::core
