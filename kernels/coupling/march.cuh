// AdvanceMarches (see kernels/portable/coupling/march.hpp) on a GPU.
// A block owns one tile of one march, and a thread one column of it, whose two latest rows stay in registers. Each step
// passes the current row to the neighbours through shared memory, in two buffers so that one barrier is enough.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/portable/coupling/march.hpp"

namespace healfft::core {

struct MarchTile {
  double2 rows[2][2][AdvanceMarches::kLanes];  // [buffer][plane][lane]
  double2 down[AdvanceMarches::kSteps];
  double2 centre[AdvanceMarches::kSteps];
};

__device__ __forceinline__ double2 packed(DoubleDouble value) { return {value.high, value.low}; }
__device__ __forceinline__ DoubleDouble unpacked(double2 value) { return {value.x, value.y}; }

template <int32_t kPlanes>
__device__ __forceinline__ void advance_tile(const AdvanceMarches& job, const March& march, MarchTile& tile) {
  constexpr int32_t kSteps = AdvanceMarches::kSteps;
  constexpr int32_t kLanes = AdvanceMarches::kLanes;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const int32_t j = job.column(static_cast<int32_t>(blockIdx.x), lane);
  StepFactors column;
  DoubleDouble before[kPlanes];
  DoubleDouble current[kPlanes];
  if (job.is_known(j)) {
    column = AdvanceMarches::factors(march.columns, j);
#pragma unroll
    for (int32_t plane = 0; plane < kPlanes; ++plane) {
      before[plane] = job.in.before(march.even_plane + plane, j);
      current[plane] = job.in.current(march.even_plane + plane, j);
    }
  }
  if (lane < kSteps) {
    const StepFactors row = AdvanceMarches::factors(march.rows, job.first_row + lane);
    tile.down[lane] = packed(row.down);
    tile.centre[lane] = packed(row.centre);
  }

  const bool is_own = lane >= kSteps && lane < kLanes - kSteps;
  const bool is_wanted = is_own && j < job.extent.width;
  // The two outermost lanes are wrong after one step, whatever they read.
  const int32_t left = (lane + kLanes - 1) % kLanes;
  const int32_t right = (lane + 1) % kLanes;
#pragma unroll 2
  for (int32_t step = 0; step < kSteps; ++step) {
    const int32_t l = job.first_row + step;
    const bool has_begun = l >= march.rows.first_degree;
#pragma unroll
    for (int32_t plane = 0; plane < kPlanes; ++plane) {
      tile.rows[step % 2][plane][lane] = packed(current[plane]);
      if (is_wanted) job.strip.row(march.even_plane + plane, l)[j] = has_begun ? current[plane].high : 0;
    }
    __syncthreads();
    if (!has_begun) continue;
    const StepFactors row{unpacked(tile.down[step]), unpacked(tile.centre[step])};
    DoubleDouble next[kPlanes];
#pragma unroll
    for (int32_t plane = 0; plane < kPlanes; ++plane) {
      const double2* shared = tile.rows[step % 2][plane];
      next[plane] = next_element<kPlanes>(
          row, column, {unpacked(shared[left]), unpacked(shared[right]), before[plane], current[kPlanes - 1 - plane]});
    }
#pragma unroll
    for (int32_t plane = 0; plane < kPlanes; ++plane) {
      before[plane] = current[plane];
      current[plane] = next[plane];
    }
  }

  if (!is_own || !job.is_known(j)) return;
#pragma unroll
  for (int32_t plane = 0; plane < kPlanes; ++plane) {
    job.out.before(march.even_plane + plane, j) = before[plane];
    job.out.current(march.even_plane + plane, j) = current[plane];
  }
}

static __global__ void __launch_bounds__(AdvanceMarches::kLanes)
    advance_marches(const __grid_constant__ AdvanceMarches job) {
  __shared__ MarchTile tile;
  const March march = job.marches[blockIdx.y];
  if (march.planes == 2) {
    advance_tile<2>(job, march, tile);
  } else {
    advance_tile<1>(job, march, tile);
  }
}

inline cudaError_t load_job(cudaStream_t /*stream*/, std::type_identity<AdvanceMarches> /*job*/) {
  return load(advance_marches);
}

inline cudaError_t launch_job(cudaStream_t stream, const AdvanceMarches& job) {
  return launch(advance_marches, dim3(job.tiles(), job.march_count), dim3(AdvanceMarches::kLanes), 0, stream, job);
}

}  // namespace healfft::core
