// The transpose of tensor_sum.cu: projects node values onto series, for several tracks on the tensor cores.
#include <cuda/barrier>

#include "kernels/base/mma.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {
namespace {

using Barrier = cuda::barrier<cuda::thread_scope_block>;

template <int32_t kNodes, int32_t kPairs, int32_t kCrew>
struct ProjectionShared {
  using Tile = WarpRecurrence<double, kNodes>;
  typename Tile::Shared tiles[kCrew];
  double2 staged[kCrew][kChunkSteps / 2][Tile::kTileNodes + 4];  // two steps each; padded against bank conflicts
  ComplexDouble sums[2][kCrew][2 * kPairs][kWarp + 2];  // [chunk % 2][warp][track][2 step + parity]; padded likewise
  ComplexDouble earlier[2 * kPairs][kWarp];             // the results of the tiles before
  int32_t first_chunks[kCrew];
  Barrier barrier;
};

// Each lane loads whole nodes, and takes back one real of many: its part of the products' right-hand sides.
template <int32_t kNodes, int32_t kPairs, class Warp, class Staged>
__device__ __forceinline__ void load_values(const SeriesJob& job, const Warp& warp, int32_t tile, Staged& staged,
                                            double2 (&values)[kPairs][4 * kNodes]) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  constexpr int32_t kAtOnce = lesser(kPairs, 2);  // as many as `staged` holds
  const auto stage = [&](int32_t t, int32_t i, PairDouble sums) {
    const int32_t node = kWarp * i + lane;
    const int32_t slot = node % kNodes * kWarp + node / kNodes;
    staged[2 * t][slot] = {sums.first.re, sums.first.im};
    staged[2 * t + 1][slot] = {sums.second.re, sums.second.im};
  };
#pragma unroll
  for (int32_t first = 0; first < kPairs; first += kAtOnce) {
    load_sums<double, kNodes, kWarp, 2 * kAtOnce>(job, warp, 2 * first, tile * kWarp * kNodes + lane, stage);
    __syncwarp();
#pragma unroll
    for (int32_t pair = 0; pair < kAtOnce; ++pair) {
      const double* reals = &staged[4 * pair + lane / 8][lane % 4].x + lane / 4 % 2;
#pragma unroll
      for (int32_t product = 0; product < 4 * kNodes; ++product)
        values[first + pair][product] = {reals[16 * product], reals[16 * product + 8]};
    }
    __syncwarp();
  }
}

// Runs half kRun of each lane's nodes through a chunk. If kMultiply, it meanwhile multiplies the other half, which is
// staged: shared memory and the multipliers are about equally loaded, so neither should wait for the other.
// A lane gets two steps of one parity, for one track of each pair.
template <int32_t kRun, bool kMultiply, int32_t kNodes, int32_t kPairs, class Advance, class Staged>
__device__ __forceinline__ void run_and_multiply(WarpRecurrence<double, kNodes>& tile, Advance advance,
                                                 const double2 (&values)[kPairs][4 * kNodes], Staged& staged,
                                                 PairDouble (&sums)[kPairs]) {
  constexpr int32_t kHalf = kNodes / 2;
  constexpr int32_t kFirstNode = kRun * kHalf;
  constexpr int32_t kProducts = 4 * kHalf;
  constexpr int32_t kFirstProduct = (1 - kRun) * kProducts;
  constexpr int32_t kRows = kChunkSteps / 2 / kProducts;  // of `staged`, that are filled beside each product
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const double2* from = &staged[lane / 4][lane % 4 + 8 * kFirstProduct];
  auto even_factors = tile.factors_of(0);
#pragma unroll
  for (int32_t product = 0; product < kProducts; ++product) {
    const double2 near = kMultiply ? from[8 * product] : double2{};
    const double2 far = kMultiply ? from[8 * product + 4] : double2{};
#pragma unroll
    for (int32_t row = product * kRows; row < (product + 1) * kRows; ++row) {
      const auto odd_factors = tile.factors_of(2 * row + 1);
      double at_even[kHalf];
#pragma unroll
      for (int32_t i = 0; i < kHalf; ++i) at_even[i] = tile.value[kFirstNode + i];
      advance(even_factors, kFirstNode, kFirstNode + kHalf);
      even_factors = tile.factors_of(lesser(2 * row + 2, kChunkSteps - 2));
#pragma unroll
      for (int32_t i = 0; i < kHalf; ++i)
        staged[row][kWarp * (kFirstNode + i) + lane] = {at_even[i], tile.value[kFirstNode + i]};
      advance(odd_factors, kFirstNode, kFirstNode + kHalf);
    }
    if constexpr (kMultiply) {
#pragma unroll
      for (int32_t pair = 0; pair < kPairs; ++pair) {
        const double2 right = values[pair][kFirstProduct + product];
        multiply_add(sums[pair], near, far, right.x, right.y);
      }
    }
  }
}

// Adds a block's next kCrew tiles to its part. The warps go through the chunks together, but each adds up its tracks of
// a chunk only after it has computed the next, so that they seldom wait for each other.
//
// Only the first kPairs pairs of the group have tracks.
template <int32_t kNodes, int32_t kGroupPairs, int32_t kPairs, int32_t kCrew>
__device__ __forceinline__ void project_tiles(const SeriesJob& job, int32_t index) {
  constexpr int32_t kOwnTracks = ceil_div(2 * kPairs, kCrew);
  auto& shared = *reinterpret_cast<ProjectionShared<kNodes, kGroupPairs, kCrew>*>(dynamic_shared_memory());
  const SeriesWarp<2 * kGroupPairs> warp(job, opaque_block());
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto own = kCrew == 1 ? 0 : static_cast<int32_t>(threadIdx.y);
  const bool adding = index != warp.share;

  WarpRecurrence<double, kNodes> tile(job.recurrence, warp.series, index * kCrew + own, shared.tiles[own]);
  double2 values[kPairs][4 * kNodes];
  load_values<kNodes, kPairs>(job, warp, index * kCrew + own, shared.staged[own], values);
  if (lane == 0) shared.first_chunks[own] = tile.first_chunk();
  __syncthreads();
  int32_t first_chunk = warp.series.chunks;
#pragma unroll
  for (const int32_t chunk : shared.first_chunks) first_chunk = lesser(first_chunk, chunk);
  if (!adding) clear_chunks<double>(job, warp, first_chunk);

  ComplexDouble* behind =
      reinterpret_cast<ComplexDouble*>(job.coefficients.of<double>(warp.series, warp.track(own), warp.share)) +
      (first_chunk - 1) * kWarp + lane;
  const int64_t track_stride = 2 * kCrew * job.coefficients.steps;
  Barrier::arrival_token token = shared.barrier.arrive();
  for (int32_t chunk = first_chunk; chunk <= warp.series.chunks; ++chunk, behind += kWarp) {
    const bool running = chunk >= tile.first_chunk() && chunk < warp.series.chunks;
    const int32_t tracks = chunk == first_chunk ? 0 : warp.tracks;
    PairDouble sums[kPairs] = {};
    if (running && chunk == tile.first_chunk()) {
      tile.begin(chunk);
      tile.run([&](auto advance) { run_and_multiply<0, false>(tile, advance, values, shared.staged[own], sums); });
    }
#pragma unroll
    for (int32_t i = 0; i < kOwnTracks; ++i) {
      if (own + i * kCrew < tracks)
        copy_async(&shared.earlier[own + i * kCrew][lane], behind + i * track_stride, adding);
    }
    if (running) {
      tile.run([&](auto advance) {
        __syncwarp();
        run_and_multiply<1, true>(tile, advance, values, shared.staged[own], sums);
        tile.begin(chunk + 1);  // which also waits for `earlier`
        run_and_multiply<0, true>(tile, advance, values, shared.staged[own], sums);
      });
    } else {
      end_copy_group();
      await_copy_groups<0>();
    }
    shared.barrier.wait(std::move(token));
#pragma unroll
    for (int32_t i = 0; i < kOwnTracks; ++i) {
      const int32_t track = own + i * kCrew;
      if (track >= tracks) continue;
      ComplexDouble total = shared.earlier[track][lane];
#pragma unroll
      for (const auto& of_warp : shared.sums[(chunk + 1) % 2]) total = total + of_warp[track][lane];
      behind[i * track_stride] = total;
    }
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      ComplexDouble* slots = shared.sums[chunk % 2][own][2 * pair + lane / 2 % 2] + lane / 4 * 4 + lane % 2;
      slots[0] = sums[pair].first;
      slots[2] = sums[pair].second;
    }
    token = shared.barrier.arrive();
  }
  shared.barrier.wait(std::move(token));
}

// coefficients[step][column] += p[step][node] values[node][column].
//
// A block owns one part of one series. Its crew of kCrew warps take neighbouring tiles and add up their results on
// chip, in a fixed order, so the part passes through memory once for all of those tiles. A lane owns the recurrence of
// kNodes consecutive nodes; when the crew adds up a chunk, it owns one parity of one step. Needs sm_80.
template <int32_t kNodes, int32_t kPairs, int32_t kCrew, int32_t kWarps>
__global__ void __launch_bounds__(kWarp* kCrew, kWarps / kCrew) project_series(const __grid_constant__ SeriesJob job) {
  constexpr int32_t kCrewNodes = kCrew * kWarp * kNodes;
  auto& shared = *reinterpret_cast<ProjectionShared<kNodes, kPairs, kCrew>*>(dynamic_shared_memory());
  const SeriesWarp<2 * kPairs> warp(job);
  if (warp.tracks <= 0) return;
  if (threadIdx.x == 0 && threadIdx.y == 0) init(&shared.barrier, kWarp * kCrew);
  if (warp.share * kCrewNodes >= warp.series.nodes) clear_chunks<double>(job, warp, warp.series.chunks);
  for (int32_t index = warp.share; index * kCrewNodes < warp.series.nodes; index += warp.shares) {
    if (kPairs > 1 && warp.tracks <= kPairs) {
      project_tiles<kNodes, kPairs, greater(1, kPairs / 2), kCrew>(job, index);
    } else {
      project_tiles<kNodes, kPairs, kPairs, kCrew>(job, index);
    }
  }
}

template <const SeriesPolicy& kPolicy>
constexpr SeriesKernel kProjection{
    project_series<kPolicy.lane_nodes, kPolicy.tracks / 2, kPolicy.crew, kPolicy.resident_warps>,
    kPolicy.crew * kWarp * kPolicy.lane_nodes, kPolicy.tracks, kPolicy.crew,
    sizeof(ProjectionShared<kPolicy.lane_nodes, kPolicy.tracks / 2, kPolicy.crew>)};

constexpr SeriesPolicy kTwoTracksAlone{.lane_nodes = 4, .tracks = 2, .resident_warps = 8};
constexpr SeriesPolicy kTwoTracksInTwos{.lane_nodes = 4, .tracks = 2, .resident_warps = 8, .crew = 2};
constexpr SeriesPolicy kFourTracksInTwos{.lane_nodes = 2, .tracks = 4, .resident_warps = 12, .crew = 2};
constexpr SeriesPolicy kFourTracksInFours{.lane_nodes = 2, .tracks = 4, .resident_warps = 12, .crew = 4};
constexpr SeriesPolicy kFourTracksWide{.lane_nodes = 4, .tracks = 4, .resident_warps = 8, .crew = 4};
constexpr SeriesPolicy kEightTracksInTwos{.lane_nodes = 2, .tracks = 8, .resident_warps = 8, .crew = 2};
constexpr SeriesPolicy kEightTracksInFours{.lane_nodes = 2, .tracks = 8, .resident_warps = 8, .crew = 4};

}  // namespace

SeriesKernel tensor_projection_kernel(const SeriesShape& shape) {
  const auto [arithmetic, tracks, nodes, narrow] = shape;
  constexpr int32_t kManyNodes = 2048;  // from here on, wide tiles leave few lanes idle
  const bool few = nodes <= kFewNodes;
  if (tracks <= 2) return few ? kProjection<kTwoTracksAlone> : kProjection<kTwoTracksInTwos>;
  if (suits_eight_tracks(tracks)) return few ? kProjection<kEightTracksInTwos> : kProjection<kEightTracksInFours>;
  if (nodes > kManyNodes) return kProjection<kFourTracksWide>;
  return few ? kProjection<kFourTracksInTwos> : kProjection<kFourTracksInFours>;
}

}  // namespace healfft::core
