// Series for several tracks on the FP64 tensor cores. The recurrence runs once, on the vector units, and each chunk of
// it reaches the matrix products through shared memory. The 8 columns of a product are the 4 reals of two tracks.
#include "kernels/mma.cuh"

#include "kernels/warp_recurrence.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kReals = 4;  // in a Pair64

// sums[node][column] += p[node][step] coefficients[step][column]. A warp owns one tile of one series.
template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  constexpr int32_t kProducts = Tile::kTileNodes / 16;
  __shared__ typename Tile::Shared shared;
  __shared__ double2 staged[kChunkSteps][Tile::kTileNodes / 2 + 2];  // two nodes each; padded against bank conflicts
  __shared__ typename CoefficientQueue<2 * kPairs>::Shared coefficients;
  const SeriesWarp<2 * kPairs> warp(job);
  if (warp.tracks <= 0 || warp.share * Tile::kTileNodes >= warp.series.nodes) return;
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto member = static_cast<int32_t>(threadIdx.x % 4);

  Tile tile(job.recurrence, warp.series, warp.share, shared);
  const CoefficientQueue<2 * kPairs> queue(job, warp, coefficients);
  queue.fetch(tile.first_chunk());

  Pair64 sums[kPairs][kProducts] = {};
  for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
    tile.begin(chunk);
    queue.fetch(chunk + 1);
#pragma unroll
    for (int32_t step = 0; step < kChunkSteps; ++step) {
      const double2 factors = tile.factors_of(step);
#pragma unroll
      for (int32_t i = 0; i < kNodes / 2; ++i)
        staged[step][kWarp * i + threadIdx.x] = {tile.value[2 * i], tile.value[2 * i + 1]};
      tile.advance(factors);
    }
    __syncwarp();
#pragma unroll
    for (int32_t half = 0; half < 2; ++half) {
      double2 b[kPairs];
#pragma unroll
      for (int32_t pair = 0; pair < kPairs; ++pair) {
        const double* reals =
            &coefficients[chunk % 2][2 * pair + group / kReals][2 * (8 * half + member)].re + group % kReals;
        b[pair] = {reals[0], reals[4 * kReals]};
      }
#pragma unroll
      for (int32_t product = 0; product < kProducts; ++product) {
        const double2 near = staged[8 * half + member][8 * product + group];
        const double2 far = staged[8 * half + member + 4][8 * product + group];
#pragma unroll
        for (int32_t pair = 0; pair < kPairs; ++pair)
          multiply_add(sums[pair][product], near, far, b[pair].x, b[pair].y);
      }
    }
  }

  // A lane has the even or the odd sums of two nodes. It trades with its neighbour for both sums of one.
  const bool odd = member % 2 != 0;
  const auto node_of = [&](int32_t product) {
    const int32_t slot = 8 * product + group;
    return warp.share * Tile::kTileNodes + slot % kWarp * kNodes + slot / kWarp * 2 + member % 2;
  };
  NodeFactors factors[kProducts];
#pragma unroll
  for (int32_t product = 0; product < kProducts; ++product) factors[product] = NodeFactors::at(job, node_of(product));
  with_value_type(job, [&]<class T>(T /*zero*/) {
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      const int32_t track = 2 * pair + member / 2;
      const NodeValues<T> out = warp.template values<T>(job, track);
#pragma unroll
      for (int32_t product = 0; product < kProducts; ++product) {
        const Pair64& own = sums[pair][product];
        const Complex64 traded = exchange(kWholeWarp, odd ? own.first : own.second, 1);
        out.store_sums(track < warp.tracks ? node_of(product) : INT32_MAX,
                       odd ? Pair64{traded, own.second} : Pair64{own.first, traded}, factors[product]);
      }
    }
  });
}

template <int32_t kNodes, int32_t kPairs, int32_t kTeam>
struct ProjectionShared {
  using Tile = WarpRecurrence<kNodes>;
  typename Tile::Shared tiles[kTeam];
  double2 staged[kTeam][kChunkSteps / 2][Tile::kTileNodes + 4];  // two steps each; padded against bank conflicts
  Complex64 sums[2][kTeam][2 * kPairs][kWarp + 2];  // [chunk % 2][warp][track][2 step + parity]; padded likewise
  Complex64 earlier[2 * kPairs][kWarp];             // the results of the tiles before
  int32_t first_chunks[kTeam];
};

// Each lane loads whole nodes, and takes back one real of many: its part of the products' right-hand sides.
template <int32_t kNodes, int32_t kPairs, class Staged>
__device__ __forceinline__ void load_values(const SeriesJob& job, const SeriesWarp<2 * kPairs>& warp, int32_t tile,
                                            Staged& staged, double2 (&values)[kPairs][4 * kNodes]) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  load_sums<kNodes, kWarp>(job, warp, tile * kWarp * kNodes + lane, [&](int32_t t, int32_t i, Pair64 sums) {
    const int32_t node = kWarp * i + lane;
    const int32_t slot = node % kNodes * kWarp + node / kNodes;
    staged[2 * t][slot] = {sums.first.re, sums.first.im};
    staged[2 * t + 1][slot] = {sums.second.re, sums.second.im};
  });
  __syncwarp();
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    const double* reals = &staged[4 * pair + lane / 8][lane % 4].x + lane / 4 % 2;
#pragma unroll
    for (int32_t product = 0; product < 4 * kNodes; ++product)
      values[pair][product] = {reals[16 * product], reals[16 * product + 8]};
  }
}

// One chunk of one tile; the result is sums[track][2 step + parity].
template <int32_t kNodes, int32_t kPairs, class Staged, class Sums>
__device__ __forceinline__ void project_chunk(WarpRecurrence<kNodes>& tile, const double2 (&values)[kPairs][4 * kNodes],
                                              Staged& staged, Sums& out) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const int32_t group = lane / 4;
  const int32_t member = lane % 4;
#pragma unroll
  for (int32_t step = 0; step < kChunkSteps; step += 2) {
    double at_step[kNodes];
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) at_step[i] = tile.value[i];
    tile.advance(tile.factors_of(step));
    const double2 factors = tile.factors_of(step + 1);
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) staged[step / 2][kWarp * i + lane] = {at_step[i], tile.value[i]};
    tile.advance(factors);
  }
  __syncwarp();
  Pair64 sums[kPairs] = {};
#pragma unroll
  for (int32_t product = 0; product < 4 * kNodes; ++product) {
    const double2 near = staged[group][8 * product + member];
    const double2 far = staged[group][8 * product + member + 4];
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair)
      multiply_add(sums[pair], near, far, values[pair][product].x, values[pair][product].y);
  }
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    Complex64* slots = out[2 * pair + member / 2] + 4 * group + member % 2;
    slots[0] = sums[pair].first;
    slots[2] = sums[pair].second;
  }
}

// coefficients[step][column] += p[step][node] values[node][column].
//
// A block owns one part of one series. Its kTeam warps take neighbouring tiles and go through the chunks together. Each
// adds up some of the tracks, in a fixed order, so the part passes through memory once for all of those tiles.
template <int32_t kNodes, int32_t kPairs, int32_t kTeam, int32_t kWarps>
__global__ void __launch_bounds__(kWarp* kTeam, kWarps / kTeam) project_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  constexpr int32_t kOwnTracks = ceil_div(2 * kPairs, kTeam);
  auto& shared = *reinterpret_cast<ProjectionShared<kNodes, kPairs, kTeam>*>(dynamic_shared_memory());
  const SeriesWarp<2 * kPairs> warp(job);
  if (warp.tracks <= 0) return;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto own = kTeam == 1 ? 0 : static_cast<int32_t>(threadIdx.y);
  Complex64* out = reinterpret_cast<Complex64*>(job.coefficients.of(warp.series, warp.track(own), warp.share)) + lane;
  const int64_t out_stride = 2 * kTeam * job.coefficients.steps;
  if (warp.share * kTeam * Tile::kTileNodes >= warp.series.nodes) clear_chunks(job, warp, warp.series.chunks);

  for (int32_t index = warp.share; index * kTeam * Tile::kTileNodes < warp.series.nodes; index += warp.shares) {
    Tile tile(job.recurrence, warp.series, index * kTeam + own, shared.tiles[own]);
    double2 values[kPairs][4 * kNodes];
    load_values<kNodes, kPairs>(job, warp, index * kTeam + own, shared.staged[own], values);
    for (int32_t i = lane; i < 4 * kPairs * kWarp; i += kWarp)
      shared.sums[i / kWarp % 2][own][i / (2 * kWarp)][lane] = {};
    if (lane == 0) shared.first_chunks[own] = tile.first_chunk();
    __syncthreads();
    int32_t first_chunk = warp.series.chunks;
#pragma unroll
    for (const int32_t chunk : shared.first_chunks) first_chunk = lesser(first_chunk, chunk);
    if (index == warp.share) clear_chunks(job, warp, first_chunk);

    for (int32_t chunk = first_chunk; chunk < warp.series.chunks; ++chunk) {
      const bool started = chunk >= tile.first_chunk();
      if (started) tile.begin(chunk);
#pragma unroll
      for (int32_t i = 0; i < kOwnTracks; ++i) {
        if (own + i * kTeam < warp.tracks)
          copy_async(&shared.earlier[own + i * kTeam][lane], out + i * out_stride + chunk * kWarp, index != warp.share);
      }
      if (started) project_chunk(tile, values, shared.staged[own], shared.sums[chunk % 2][own]);
      end_copy_group();
      await_copy_groups<0>();
      __syncthreads();
#pragma unroll
      for (int32_t i = 0; i < kOwnTracks; ++i) {
        const int32_t track = own + i * kTeam;
        if (track >= warp.tracks) continue;
        Complex64 total = shared.earlier[track][lane];
#pragma unroll
        for (const auto& of_warp : shared.sums[chunk % 2]) total = total + of_warp[track][lane];
        out[i * out_stride + chunk * kWarp] = total;
      }
    }
    __syncthreads();
  }
}

template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
constexpr SeriesKernel kSum{sum_series<kNodes, kPairs, kWarps>, kWarp * kNodes, 2 * kPairs};

template <int32_t kNodes, int32_t kPairs, int32_t kTeam, int32_t kWarps>
constexpr SeriesKernel kProjection{project_series<kNodes, kPairs, kTeam, kWarps>, kTeam * kWarp * kNodes, 2 * kPairs,
                                   kTeam, sizeof(ProjectionShared<kNodes, kPairs, kTeam>)};

}  // namespace

SeriesKernel tensor_sum_kernel(int32_t tracks) {
  if (tracks <= 2) return kSum<2, 1, 16>;
  return tracks % 8 == 0 || tracks > 24 ? kSum<2, 4, 8> : kSum<2, 2, 12>;
}

SeriesKernel tensor_projection_kernel(int32_t tracks, int32_t warps) {
  if (tracks <= 2) return warps == 1 ? kProjection<4, 1, 1, 8> : kProjection<4, 1, 2, 8>;
  if (warps == 1) return kProjection<4, 2, 1, 8>;
  return warps == 2 ? kProjection<4, 2, 2, 8> : kProjection<4, 2, 4, 8>;
}

}  // namespace healfft::core
