// Series on the vector units: a step costs 2 multiply-adds a node, and 4 more for each track.
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {
namespace {

// nvcc ignores a count on `#pragma unroll` inside a generic lambda, so the loop is here.
template <int32_t kTracks, class Body>
__device__ __forceinline__ void for_each_step(Body body) {
#pragma unroll(kTracks == 1 ? kChunkSteps : 4)
  for (int32_t step = 0; step < kChunkSteps; ++step) body(step);
}

// sums[node][track] += p[node][step] coefficients[track][step]
//
// A block is one warp, and owns one tile of one series for kTracks tracks. A lane owns kNodes consecutive nodes: their
// recurrence and their sums. Coefficients pass through shared memory, a chunk at a time.
template <class Real, int32_t kNodes, int32_t kTracks, int32_t kWarps, bool kShareMajor>
__global__ void __launch_bounds__(kWarp, kWarps) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<Real, kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ alignas(16) typename CoefficientQueue<Real, kTracks>::Shared staged;
  const SeriesWarp<kTracks, kShareMajor> warp(job);
  if (warp.tracks <= 0 || warp.share * Tile::kTileNodes >= warp.series.nodes) return;

  Tile tile(job.recurrence, warp.series, warp.share, shared);
  const CoefficientQueue<Real, kTracks> queue(job, warp, staged);
  queue.fetch(tile.first_chunk());

  ComplexPair<Real> sums[kTracks][kNodes] = {};
  for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
    tile.begin(chunk);
    queue.fetch(chunk + 1);
    tile.run([&](auto advance) {
      for_each_step<kTracks>([&](int32_t step) {
#pragma unroll
        for (int32_t t = 0; t < kTracks; ++t) {
          const auto coefficients = reinterpret_cast<const ComplexPair<Real>*>(staged[chunk % 2][t])[step];
#pragma unroll
          for (int32_t i = 0; i < kNodes; ++i) {
            sums[t][i] = sums[t][i] + tile.value[i] * coefficients;
          }
        }
        advance(tile.factors_of(step));
      });
    });
  }

  const auto first_node = static_cast<int32_t>(warp.share * Tile::kTileNodes + threadIdx.x * kNodes);
  NodeFactors<Real> factors[kNodes];
#pragma unroll
  for (int32_t i = 0; i < kNodes; ++i) factors[i] = NodeFactors<Real>::at(job, first_node + i);
  with_stored_type<Real>(job.values.array, [&]<class T>(T /*zero*/) {
#pragma unroll
    for (int32_t t = 0; t < kTracks; ++t) {
      if (t >= warp.tracks) continue;
      const auto out = warp.template values<T, Real>(job, t);
#pragma unroll
      for (int32_t i = 0; i < kNodes; ++i) out.store_sums(first_node + i, sums[t][i], factors[i]);
    }
  });
}

// coefficients[track][step] += p[node][step] values[node][track]
//
// A block is one warp, and owns one part of one series: it adds tiles share, share + shares, ... into it. A lane owns
// kNodes consecutive nodes of a tile.
//
// A lane sums over its own nodes, then trades with its neighbour, so that even lanes have even sums and odd lanes odd
// ones. These cross shared memory, and lane 2 step + parity adds up its 16, in a fixed order.
template <class Real, int32_t kNodes, int32_t kTracks, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) project_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<Real, kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ Complex<Real> crossing[kTracks][kChunkSteps][kWarp + 2];  // padded against bank conflicts
  __shared__ Complex<Real> earlier[kTracks][kWarp];                    // a lane's results from the tiles before
  const SeriesWarp<kTracks> warp(job);
  if (warp.tracks <= 0) return;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) clear_chunks<Real>(job, warp, warp.series.chunks);

  for (int32_t index = warp.share; index * Tile::kTileNodes < warp.series.nodes; index += warp.shares) {
    Tile tile(job.recurrence, warp.series, index, shared);
    if (index == warp.share) clear_chunks<Real>(job, warp, tile.first_chunk());
    if (tile.first_chunk() == warp.series.chunks) continue;
    ComplexPair<Real> data[kTracks][kNodes];  // the parity to keep, and the one to trade
    Complex<Real>* out[kTracks];
#pragma unroll
    for (int32_t t = 0; t < kTracks; ++t) {
      out[t] =
          reinterpret_cast<Complex<Real>*>(job.coefficients.of<Real>(warp.series, warp.track(t), warp.share)) + lane;
    }
    load_sums<Real, kNodes, 1, kTracks>(
        job, warp, 0, index * Tile::kTileNodes + lane * kNodes, [&](int32_t t, int32_t i, ComplexPair<Real> sums) {
          data[t][i] = lane % 2 == 0 ? sums : ComplexPair<Real>{sums.second, sums.first};
        });

    for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
      tile.begin(chunk);
#pragma unroll
      for (int32_t t = 0; t < kTracks; ++t) {
        copy_async(&earlier[t][lane], out[t] + chunk * kWarp, index != warp.share && t < warp.tracks);
      }
      tile.run([&](auto advance) {
        auto factors = tile.factors_of(0);
        for_each_step<kTracks>([&](int32_t step) {
          const auto next_factors = tile.factors_of((step + 1) % kChunkSteps);
          factors.step = step;
#pragma unroll
          for (int32_t t = 0; t < kTracks; ++t) {
            ComplexPair<Real> sum = tile.value[0] * data[t][0];
#pragma unroll
            for (int32_t i = 1; i < kNodes; ++i) sum = sum + tile.value[i] * data[t][i];
            const Complex<Real> traded = exchange(kWholeWarp, sum.second, 1);
            if (t == kTracks - 1) advance(factors);
            crossing[t][step][lane] = sum.first + traded;
          }
          factors = next_factors;
        });
      });
      end_copy_group();
      await_copy_groups<0>();
      __syncwarp();
#pragma unroll
      for (int32_t t = 0; t < kTracks; ++t) {
        Complex<Real> halves[2] = {earlier[t][lane], {}};
#pragma unroll
        for (int32_t i = 0; i < kWarp / 2; ++i) halves[i % 2] = halves[i % 2] + crossing[t][lane / 2][2 * i + lane % 2];
        if (t < warp.tracks) out[t][chunk * kWarp] = halves[0] + halves[1];
      }
    }
    __syncwarp();
  }
}

template <const SeriesPolicy& kPolicy>
constexpr SeriesKernel kSum{
    sum_series<RealOf<kPolicy>, kPolicy.lane_nodes, kPolicy.tracks, kPolicy.resident_warps, kPolicy.share_major>,
    kWarp * kPolicy.lane_nodes, kPolicy.tracks};

template <const SeriesPolicy& kPolicy>
constexpr SeriesKernel kProjection{
    project_series<RealOf<kPolicy>, kPolicy.lane_nodes, kPolicy.tracks, kPolicy.resident_warps>,
    kWarp * kPolicy.lane_nodes, kPolicy.tracks};

constexpr SeriesPolicy kNarrowSum{.lane_nodes = 2, .tracks = 1, .resident_warps = 16, .share_major = false};
constexpr SeriesPolicy kOneTrackSum{.lane_nodes = 8, .tracks = 1, .resident_warps = 8};
constexpr SeriesPolicy kTwoTrackSum{.lane_nodes = 4, .tracks = 2, .resident_warps = 12};
constexpr SeriesPolicy kThreeTrackSum{.lane_nodes = 4, .tracks = 3, .resident_warps = 8};
constexpr SeriesPolicy kFourTrackSum{.lane_nodes = 2, .tracks = 4, .resident_warps = 12};
constexpr SeriesPolicy kNarrowProjection{.lane_nodes = 4, .tracks = 1, .resident_warps = 8};
constexpr SeriesPolicy kOneTrackProjection{.lane_nodes = 8, .tracks = 1, .resident_warps = 8};
constexpr SeriesPolicy kTwoTrackProjection{.lane_nodes = 4, .tracks = 2, .resident_warps = 8};

constexpr Precision kSingle = Precision::kFloat;
constexpr SeriesPolicy kSingleNarrowSum{
    .lane_nodes = 2, .tracks = 1, .resident_warps = 16, .arithmetic = kSingle, .share_major = false};
constexpr SeriesPolicy kSingleOneTrackSum{.lane_nodes = 8, .tracks = 1, .resident_warps = 16, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleTwoTrackSum{.lane_nodes = 4, .tracks = 2, .resident_warps = 16, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleFourTrackSum{.lane_nodes = 4, .tracks = 4, .resident_warps = 12, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleNarrowProjection{
    .lane_nodes = 4, .tracks = 1, .resident_warps = 16, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleOneTrackProjection{
    .lane_nodes = 8, .tracks = 1, .resident_warps = 16, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleTwoTrackProjection{
    .lane_nodes = 4, .tracks = 2, .resident_warps = 16, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleWideProjection{.lane_nodes = 8, .tracks = 2, .resident_warps = 12, .arithmetic = kSingle};
constexpr SeriesPolicy kSingleFourTrackProjection{
    .lane_nodes = 8, .tracks = 4, .resident_warps = 8, .arithmetic = kSingle};

}  // namespace

SeriesKernel vector_sum_kernel(const SeriesShape& shape) {
  const auto [arithmetic, tracks, nodes, narrow] = shape;
  if (arithmetic == kSingle) {
    if (tracks == 1) return narrow ? kSum<kSingleNarrowSum> : kSum<kSingleOneTrackSum>;
    return tracks == 2 ? kSum<kSingleTwoTrackSum> : kSum<kSingleFourTrackSum>;
  }
  if (tracks == 1) return narrow ? kSum<kNarrowSum> : kSum<kOneTrackSum>;
  if (tracks == 2) return kSum<kTwoTrackSum>;
  return tracks == 3 ? kSum<kThreeTrackSum> : kSum<kFourTrackSum>;
}

SeriesKernel vector_projection_kernel(const SeriesShape& shape) {
  const auto [arithmetic, tracks, nodes, narrow] = shape;
  if (arithmetic == kSingle) {
    if (tracks == 1) return narrow ? kProjection<kSingleNarrowProjection> : kProjection<kSingleOneTrackProjection>;
    if (nodes <= kFewNodes) return kProjection<kSingleTwoTrackProjection>;
    return tracks % 4 == 0 || tracks % 4 == 3 ? kProjection<kSingleFourTrackProjection>
                                              : kProjection<kSingleWideProjection>;
  }
  if (tracks == 1 || tracks == 3) return narrow ? kProjection<kNarrowProjection> : kProjection<kOneTrackProjection>;
  return kProjection<kTwoTrackProjection>;
}

cudaError_t load_series_kernel(const SeriesKernel& kernel) {
  if (kernel.shared_bytes == 0) return load(kernel.function);
  const cudaError_t status =
      cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, kernel.shared_bytes);
  return status == cudaSuccess ? load(kernel.function) : status;
}

cudaError_t launch_series(cudaStream_t stream, const SeriesKernel& kernel, const SeriesJob& job, int32_t shares) {
  const int32_t blocks = shares * ceil_div(job.coefficients.tracks, kernel.tracks) * job.series_count;
  return launch(kernel.function, blocks, dim3(kWarp, kernel.warps), kernel.shared_bytes, stream, job);
}

}  // namespace healfft::core
