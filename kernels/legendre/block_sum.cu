// Steps 1 and 3 of a sum in blocks, and its direct part.
#include "kernels/legendre/blocks.hpp"
#include "kernels/legendre/tensor_sum.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kLaneRows = kBlockTile / kWarp;
constexpr int32_t kPairs = kBlockTracks / 2;
constexpr int32_t kResidentWarps = 12;
constexpr int32_t kNeighbours = 4;  // series in a CUDA block of sum_nodes
constexpr int32_t kTilePatches = kBlockTile / kPatchNodes;

using Tile = WarpRecurrence<double, kLaneRows>;
using Queue = CoefficientQueue<double, kBlockTracks>;
using Shared = SumShared<kLaneRows, kPairs>;
using Sums = PairDouble[kPairs][kProducts<kLaneRows>];

// coarse[point][column] = sum over a block's steps of (A, B)[point][step] coefficients[step][column]
//
// A CUDA block is one warp, and owns 32 points of one block of steps, for one group of tracks. A lane owns the
// recurrences of one point.
__global__ void __launch_bounds__(kWarp, kResidentWarps) sum_coarse(const __grid_constant__ GpuBlockJob job) {
  __shared__ Shared shared;
  const BlockTables& tables = job.tables;
  const int32_t tiles = tables.steps / kBlockTile;
  const auto block = static_cast<int32_t>(job.first_block + blockIdx.x / tiles);
  const auto group = static_cast<int32_t>(blockIdx.y);
  const Segment segment = tables.segments[tables.lowest_segment[block]];
  SeriesWarp<kBlockTracks> warp(job.series, segment.series - job.series.first_series, blockIdx.x % tiles, group);
  if (warp.tracks <= 0) return;
  warp.series.first_step += int64_t{segment.first_chunk} * kChunkSteps;
  warp.series.chunks = tables.chunks();

  Tile tile(job.series.recurrence, warp.series, tables, tables.tile(segment, warp.share), shared.tile);
  Sums sums = {};
  add_steps(tile, Queue(job.series, warp, shared.coefficients), kBlockTracks, shared, sums);
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    BlockValues::Element* out =
        job.coarse.plane(group, block, 4 * pair + threadIdx.x % 4) + (warp.share * kWarp + threadIdx.x / 4);
#pragma unroll
    for (int32_t product = 0; product < kProducts<kLaneRows>; ++product) {
      const auto [a, b] = sums[pair][product];
      out[8 * product] = {{{a.re, b.re}, {a.im, b.im}}};
    }
  }
}

// A product takes four samples of A and the same four of B. A lane has two nodes of each of the patch's two products.
template <int32_t kFirstProduct>
__device__ __forceinline__ void add_patch(const GpuBlockJob& job, const Patch& patch, const StartState<double>* anchors,
                                          const double2* samples, Sums& sums) {
  const auto node = static_cast<int32_t>(2 * (threadIdx.x / 4));
  const auto* weights =
      reinterpret_cast<const double2*>(job.tables.weights + patch.weight_index(threadIdx.x % 4, node));
  const int32_t next_product = 16 / Patch::kQuad * patch.pitch() * Patch::kQuad / 2;
  const int32_t next_pair = 2 * 4 * job.samples.points;
  samples += 2 * patch.first_sample;
  double2 own[2][2];
#pragma unroll
  for (int32_t i = 0; i < 4; ++i)
    own[i / 2][i % 2] = __ldcs(reinterpret_cast<const double2*>(anchors + 16 * (i / 2) + node + i % 2));
  const auto add_four = [&](int32_t first) {
    const double2 right[kPairs] = {__ldg(samples + 2 * first), __ldg(samples + next_pair + 2 * first)};
#pragma unroll
    for (int32_t product = 0; product < 2; ++product) {
      const double2 weight = __ldg(weights + product * next_product + 2 * first);
      const double2 of_a{weight.x * own[product][0].x, weight.y * own[product][1].x};
      const double2 of_b{weight.x * own[product][0].y, weight.y * own[product][1].y};
#pragma unroll
      for (int32_t pair = 0; pair < kPairs; ++pair)
        multiply_add(sums[pair][kFirstProduct + product], of_a, of_b, right[pair].x, right[pair].y);
    }
  };
#pragma unroll
  for (int32_t first = 0; first < kLeastPatchSamples; first += kPatchMultiple) add_four(first);
#pragma unroll 1
  for (int32_t first = kLeastPatchSamples; first < patch.samples; first += kPatchMultiple) add_four(first);
}

// What a tile needs of one block.
struct TileBlock {
  int64_t first_anchor;
  Patch patches[kTilePatches];

  __device__ __forceinline__ TileBlock of_lane(int32_t lane) const {
    int64_t words[1 + kTilePatches];
    memcpy(words, this, sizeof words);
#pragma unroll
    for (int64_t& word : words) word = __shfl_sync(kWholeWarp, word, lane);
    TileBlock other;
    memcpy(&other, words, sizeof words);
    return other;
  }
};

// Returns the number of blocks in which the tile is inner. Each lane looks up one of them.
__device__ __forceinline__ int32_t add_blocks(const GpuBlockJob& job, const SeriesWarp<kBlockTracks>& warp,
                                              Sums& sums) {
  const BlockTables& tables = job.tables;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const int32_t group = warp.first_track / kBlockTracks;
  const int32_t first_node = warp.share * kBlockTile;
  if (first_node < tables.first_inner) return 0;
  const int32_t first_block = tables.first_block[job.series.first_series + warp.index];
  const int32_t end_block = tables.first_block[job.series.first_series + warp.index + 1];
  int32_t block = first_block;
  for (int32_t count = kWarp; count == kWarp;) {
    const StepBlock found = block + lane < end_block ? tables.blocks[block + lane] : StepBlock{};
    TileBlock looked_up{found.first_anchor + first_node, {}};
    if (first_node < found.end_inner) {
#pragma unroll
      for (int32_t i = 0; i < kTilePatches; ++i)
        looked_up.patches[i] = tables.patches[found.first_patch + first_node / kPatchNodes + i];
    }
    count = __popc(__ballot_sync(kWholeWarp, first_node < found.end_inner));
#pragma unroll 1
    for (int32_t i = 0; i < count; ++i, ++block) {
      const TileBlock own = looked_up.of_lane(i);
      const double2* samples = &job.samples.plane(group, block, lane / 8)[lane % 4].reals[lane / 4 % 2];
      add_patch<0>(job, own.patches[0], tables.anchors + own.first_anchor, samples, sums);
      add_patch<2>(job, own.patches[1], tables.anchors + own.first_anchor + kPatchNodes, samples, sums);
    }
  }
  return block - first_block;
}

// sums[node][column] = sum over blocks and samples of anchor[node] weight[node][sample] samples[sample][column]
//                      + sum over earlier steps of p[node][step] coefficients[step][column]
//
// A warp owns one tile of one series, for one group of tracks. The warps of a CUDA block have the same tile of
// neighbouring series, so they mostly read the same weights. The equator's tiles run longest, and start first.
__global__ void __launch_bounds__(kWarp* kNeighbours, kResidentWarps / kNeighbours)
    sum_nodes(const __grid_constant__ GpuBlockJob job) {
  Shared& shared = reinterpret_cast<Shared*>(dynamic_shared_memory())[threadIdx.y];
  const int32_t runs = ceil_div(job.series.series_count, kNeighbours);
  const int32_t equatorial = job.tables.first_inner / kBlockTile;
  const int32_t later = static_cast<int32_t>(blockIdx.x) - runs * equatorial;
  const int32_t tiles = later < 0 ? equatorial : ceil_div(job.series.recurrence.node_count, kBlockTile) - equatorial;
  const int32_t place = later < 0 ? static_cast<int32_t>(blockIdx.x) : later;
  const auto index = static_cast<int32_t>(place / tiles * kNeighbours + threadIdx.y);
  if (index >= job.series.series_count) return;
  SeriesWarp<kBlockTracks> warp(job.series, index, place % tiles + (later < 0 ? 0 : equatorial), blockIdx.y);
  if (warp.tracks <= 0 || warp.share * kBlockTile >= warp.series.nodes) return;

  Sums sums = {};
  warp.series.chunks -= add_blocks(job, warp, sums) * job.tables.chunks();
  Tile tile(job.series.recurrence, warp.series, warp.share, shared.tile);
  add_steps(tile, Queue(job.series, warp, shared.coefficients), kBlockTracks, shared, sums);
  store_tile(job.series, warp, sums);
}

}  // namespace

cudaError_t load_block_sums() {
  const cudaError_t status = load(sum_coarse);
  return status == cudaSuccess ? load_with_shared_memory(kNeighbours * sizeof(Shared), sum_nodes) : status;
}

cudaError_t launch_coarse_sums(cudaStream_t stream, const GpuBlockJob& job) {
  return launch(sum_coarse, dim3(job.block_count * (job.tables.steps / kBlockTile), job.groups()), kWarp, 0, stream,
                job);
}

cudaError_t launch_node_sums(cudaStream_t stream, const GpuBlockJob& job) {
  const int32_t blocks =
      ceil_div(job.series.series_count, kNeighbours) * ceil_div(job.series.recurrence.node_count, kBlockTile);
  return launch(sum_nodes, dim3(blocks, job.groups()), dim3(kWarp, kNeighbours), kNeighbours * sizeof(Shared), stream,
                job);
}

}  // namespace healfft::core
