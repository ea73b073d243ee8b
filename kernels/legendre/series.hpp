// Sums and projects series on a GPU; kernels/portable/legendre/recurrence.hpp has the formulas.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/portable/legendre/recurrence.hpp"

namespace healfft::core {

// The parameters of a series kernel. CONTRIBUTING.md says how to retune them.
struct SeriesPolicy {
  int32_t lane_nodes = 0;      // nodes of a lane: more hide more latency, but take registers
  int32_t tracks = 0;          // that share one run of the recurrence; even on the tensor cores
  int32_t resident_warps = 0;  // that a multiprocessor should hold, which sets each one's share of the registers
  int32_t crew = 1;            // warps of a projection's block that add up their tiles on chip
  Precision arithmetic = Precision::kDouble;
  bool share_major = true;  // of a vector sum; see SeriesWarp
};

template <const SeriesPolicy& kPolicy>
using RealOf = std::conditional_t<kPolicy.arithmetic == Precision::kFloat, float, double>;

constexpr int32_t kFewNodes = 128;  // that suit the smallest tiles

// What decides between the instances of a kernel.
struct SeriesShape {
  Precision arithmetic;
  int32_t tracks;
  int32_t nodes;
  bool narrow;  // asks for more warps with less work each
};

// One instance of a kernel. A block takes `nodes` nodes at a time, for `tracks` tracks that share their recurrence.
struct SeriesKernel {
  void (*function)(SeriesJob);
  int32_t nodes;
  int32_t tracks;
  int32_t warps = 1;
  int32_t shared_bytes = 0;
};

// With multiply-adds, for any GPU.
SeriesKernel vector_sum_kernel(const SeriesShape& shape);
SeriesKernel vector_projection_kernel(const SeriesShape& shape);

// Past 24 tracks, a last group that is part empty costs little.
constexpr bool suits_eight_tracks(int32_t tracks) { return tracks % 8 == 0 || tracks > 24; }

// With the sums on the tensor cores.
SeriesKernel tensor_sum_kernel(const SeriesShape& shape);
SeriesKernel tensor_projection_kernel(const SeriesShape& shape);

// The same in single arithmetic. A block takes 4 to kMostHalfTracks tracks: the wider the quicker, unless that leaves
// much of the last group empty.
constexpr int32_t kMostHalfTracks = 32;
constexpr int32_t half_group(int32_t tracks) {
  int32_t group = kMostHalfTracks;
  while (group > 4 && round_up(tracks, group) >= 3 * round_up(tracks, group / 2) / 2) group /= 2;
  return group;
}
SeriesKernel half_sum_kernel(const SeriesShape& shape);
SeriesKernel half_projection_kernel(const SeriesShape& shape);

cudaError_t load_series_kernel(const SeriesKernel& kernel);

// Each series and group of tracks gets `shares` blocks: one for each tile of a sum, or each part of a projection.
cudaError_t launch_series(cudaStream_t stream, const SeriesKernel& kernel, const SeriesJob& job, int32_t shares);

}  // namespace healfft::core
