// Sums series for several tracks on the tensor cores. The recurrence runs once, on the vector units, and each
// chunk of it reaches the matrix products through shared memory. The 8 columns of a product are the 4 reals of two
// tracks.
#include "kernels/base/mma.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kReals = 4;                    // in a PairDouble
constexpr int32_t kHalfChunk = kChunkSteps / 2;  // the steps of a product

template <int32_t kNodes>
constexpr int32_t kProducts = kWarp * kNodes / 16;

// Each slot of a step has two of a lane's nodes. It is padded against bank conflicts.
template <class Real, int32_t kNodes>
using Staged = Two<Real>[kChunkSteps][kWarp * kNodes / 2 + 32 / sizeof(Two<Real>)];

template <class Real, int32_t kNodes, class Advance, class Factors>
__device__ __forceinline__ void stage_step(WarpRecurrence<Real, kNodes>& tile, Advance advance, Factors factors,
                                           Two<Real>* staged) {
#pragma unroll
  for (int32_t i = 0; i < kNodes / 2; ++i) staged[kWarp * i + threadIdx.x] = {tile.value[2 * i], tile.value[2 * i + 1]};
  advance(factors);
}

// A lane's entries of the products' right-hand sides, in one half of a chunk.
template <class Real, int32_t kPairs, class Coefficients>
__device__ __forceinline__ void load_columns(const Coefficients& coefficients, int32_t half,
                                             typename ProductSum<Real>::Right (&columns)[kPairs]) {
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto step = static_cast<int32_t>(kHalfChunk * half + threadIdx.x % 4);
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    const Real* reals = &coefficients[2 * pair + group / kReals][2 * step].re + group % kReals;
    columns[pair] = ProductSum<Real>::right(reals[0], reals[4 * kReals]);
  }
}

// Multiplies one half of the staged steps, and meanwhile runs the recurrence through the other half. Shared memory and
// the multipliers are about equally loaded, so neither should wait for the other.
template <int32_t kHalf, class Real, int32_t kNodes, int32_t kPairs, class Advance>
__device__ __forceinline__ void multiply_and_run(WarpRecurrence<Real, kNodes>& tile, Advance advance,
                                                 Staged<Real, kNodes>& staged,
                                                 const typename ProductSum<Real>::Right (&columns)[kPairs],
                                                 int32_t tracks, ProductSum<Real> (&sums)[kPairs][kProducts<kNodes>]) {
  constexpr int32_t kFirstRun = kHalfChunk * (1 - kHalf);
  constexpr int32_t kSteps = kHalfChunk / kProducts<kNodes>;  // that run beside each product
  const Two<Real>* near_row = &staged[kHalfChunk * kHalf + threadIdx.x % 4][threadIdx.x / 4];
  const Two<Real>* far_row = &staged[kHalfChunk * kHalf + threadIdx.x % 4 + 4][threadIdx.x / 4];
  Two<Real> near = near_row[0];
  Two<Real> far = far_row[0];
  auto factors = tile.factors_of(kFirstRun);
#pragma unroll
  for (int32_t product = 0; product < kProducts<kNodes>; ++product) {
    const Two<Real> next_near = near_row[8 * lesser(product + 1, kProducts<kNodes> - 1)];
    const Two<Real> next_far = far_row[8 * lesser(product + 1, kProducts<kNodes> - 1)];
#pragma unroll
    for (int32_t step = kSteps * product; step < kSteps * (product + 1); ++step) {
      const auto next_factors = tile.factors_of(kFirstRun + lesser(step + 1, kHalfChunk - 1));
      stage_step(tile, advance, factors, staged[kFirstRun + step]);
      factors = next_factors;
    }
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      if (kIsSingle<Real> || pair == 0 || 2 * pair < tracks) sums[pair][product].add(near, far, columns[pair]);
    }
    near = next_near;
    far = next_far;
  }
}

// sums[node][column] += p[node][step] coefficients[step][column]
//
// A block is one warp, and owns one tile of one series for 2 kPairs tracks. A lane owns the recurrence of kNodes
// consecutive nodes. Of each product's 16 nodes it owns two, for one parity of one track in each pair. Needs sm_80.
template <class Real, int32_t kNodes, int32_t kPairs, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<Real, kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ Staged<Real, kNodes> staged;
  __shared__ typename CoefficientQueue<Real, 2 * kPairs>::Shared coefficients;
  const SeriesWarp<2 * kPairs> warp(job);
  if (warp.tracks <= 0 || warp.share * Tile::kTileNodes >= warp.series.nodes) return;
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto place = static_cast<int32_t>(threadIdx.x % 4);

  Tile tile(job.recurrence, warp.series, warp.share, shared);
  const CoefficientQueue<Real, 2 * kPairs> queue(job, warp, coefficients);
  queue.fetch(tile.first_chunk());

  ProductSum<Real> sums[kPairs][kProducts<kNodes>];
  tile.run([&](auto advance) {
    if (tile.first_chunk() == warp.series.chunks) return;
    tile.begin(tile.first_chunk());
#pragma unroll
    for (int32_t step = 0; step < kHalfChunk; ++step) stage_step(tile, advance, tile.factors_of(step), staged[step]);
    queue.fetch(tile.first_chunk() + 1);
    for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
      typename ProductSum<Real>::Right columns[kPairs];
      __syncwarp();
      load_columns<Real>(coefficients[chunk % 2], 0, columns);
      multiply_and_run<0>(tile, advance, staged, columns, warp.tracks, sums);
      load_columns<Real>(coefficients[chunk % 2], 1, columns);
      tile.begin(chunk + 1);
      queue.fetch(chunk + 2);
      multiply_and_run<1>(tile, advance, staged, columns, warp.tracks, sums);
    }
  });

  // A lane has the even or the odd sums of two nodes. It trades with its neighbour for both sums of one.
  const bool odd = place % 2 != 0;
  const auto node_of = [&](int32_t product) {
    return warp.share * Tile::kTileNodes + (product % 4 * 8 + group) * kNodes + product / 4 * 2 + place % 2;
  };
  NodeFactors<Real> factors[kProducts<kNodes>];
#pragma unroll
  for (int32_t product = 0; product < kProducts<kNodes>; ++product)
    factors[product] = NodeFactors<Real>::at(job, node_of(product));
  with_stored_type<Real>(job.values.array, [&]<class T>(T /*zero*/) {
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      const int32_t track = 2 * pair + place / 2;
      const auto out = warp.template values<T, Real>(job, track);
#pragma unroll
      for (int32_t product = 0; product < kProducts<kNodes>; ++product) {
        const ComplexPair<Real> own = sums[pair][product].total();
        const Complex<Real> traded = exchange(kWholeWarp, odd ? own.first : own.second, 1);
        out.store_sums(track < warp.tracks ? node_of(product) : INT32_MAX,
                       odd ? ComplexPair<Real>{traded, own.second} : ComplexPair<Real>{own.first, traded},
                       factors[product]);
      }
    }
  });
}

template <const SeriesPolicy& kPolicy>
constexpr SeriesKernel kSum{sum_series<RealOf<kPolicy>, kPolicy.lane_nodes, kPolicy.tracks / 2, kPolicy.resident_warps>,
                            kWarp * kPolicy.lane_nodes, kPolicy.tracks};

constexpr SeriesPolicy kTwoTracks{.lane_nodes = 2, .tracks = 2, .resident_warps = 16};
constexpr SeriesPolicy kFourTracks{.lane_nodes = 2, .tracks = 4, .resident_warps = 12};
constexpr SeriesPolicy kEightTracks{.lane_nodes = 2, .tracks = 8, .resident_warps = 8};

constexpr Precision kSingle = Precision::kFloat;
constexpr SeriesPolicy kSingleFourTracks{.lane_nodes = 4, .tracks = 4, .resident_warps = 8, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleEightTracks{.lane_nodes = 2, .tracks = 8, .resident_warps = 8, .arithmetic = kSingle};

}  // namespace

SeriesKernel tensor_sum_kernel(const SeriesShape& shape) {
  const int32_t tracks = shape.tracks;
  if (shape.arithmetic == kSingle)
    return suits_eight_tracks(tracks) ? kSum<kSingleEightTracks> : kSum<kSingleFourTracks>;
  if (tracks <= 2) return kSum<kTwoTracks>;
  return suits_eight_tracks(tracks) ? kSum<kEightTracks> : kSum<kFourTracks>;
}

}  // namespace healfft::core
