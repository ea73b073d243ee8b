// Sums series directly in double, for several tracks on the tensor cores.
#include "kernels/legendre/tensor_sum.cuh"

namespace healfft::core {
namespace {

// sums[node][column] += p[node][step] coefficients[step][column]
//
// A block is one warp, and owns one tile of one series for 2 kPairs tracks. A lane owns the recurrence of kNodes
// consecutive nodes. Of each product's 16 nodes it owns two, for one parity of one track in each pair. Needs sm_80.
template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<double, kNodes>;
  __shared__ SumShared<kNodes, kPairs> shared;
  const SeriesWarp<2 * kPairs> warp(job);
  if (warp.tracks <= 0 || warp.share * Tile::kTileNodes >= warp.series.nodes) return;

  Tile tile(job.recurrence, warp.series, warp.share, shared.tile);
  const CoefficientQueue<double, 2 * kPairs> queue(job, warp, shared.coefficients);
  PairDouble sums[kPairs][kProducts<kNodes>] = {};
  add_steps(tile, queue, warp.tracks, shared, sums);
  store_tile(job, warp, sums);
}

template <const SeriesPolicy& kPolicy>
constexpr SeriesKernel kSum{sum_series<kPolicy.lane_nodes, kPolicy.tracks / 2, kPolicy.resident_warps>,
                            kWarp * kPolicy.lane_nodes, kPolicy.tracks};

constexpr SeriesPolicy kTwoTracks{.lane_nodes = 2, .tracks = 2, .resident_warps = 16};
constexpr SeriesPolicy kFourTracks{.lane_nodes = 2, .tracks = 4, .resident_warps = 12};
constexpr SeriesPolicy kEightTracks{.lane_nodes = 2, .tracks = 8, .resident_warps = 8};

}  // namespace

SeriesKernel tensor_sum_kernel(const SeriesShape& shape) {
  const int32_t tracks = shape.tracks;
  if (tracks <= 2) return kSum<kTwoTracks>;
  return suits_eight_tracks(tracks) ? kSum<kEightTracks> : kSum<kFourTracks>;
}

}  // namespace healfft::core
