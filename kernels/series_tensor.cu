// Series for several fields on the FP64 tensor cores. The recurrence runs once, on the vector units, and each chunk of
// it reaches the matrix products through shared memory. The 8 columns of a product are the 4 reals of two fields.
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
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) return;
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
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    const int32_t field = 2 * pair + member / 2;
    const NodeValues out(job, warp.index, warp.field(field));
#pragma unroll
    for (int32_t product = 0; product < kProducts; ++product) {
      const Pair64& own = sums[pair][product];
      const Complex64 traded = exchange(kWholeWarp, odd ? own.first : own.second, 1);
      const int32_t slot = 8 * product + group;
      const int32_t node = warp.share * Tile::kTileNodes + slot % kWarp * kNodes + slot / kWarp * 2 + member % 2;
      if (field < warp.fields && node < warp.series.nodes)
        out.store_sums(node, odd ? Pair64{traded, own.second} : Pair64{own.first, traded});
    }
  }
}

// coefficients[step][column] += p[step][node] values[node][column].
// A warp owns one part of one series, and adds tiles share, share + shares, ... into it.
template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) project_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  constexpr int32_t kProducts = Tile::kTileNodes / 8;
  __shared__ typename Tile::Shared shared;
  __shared__ double2 staged[kChunkSteps / 2][Tile::kTileNodes + 4];  // two steps each; padded against bank conflicts
  const SeriesWarp<2 * kPairs> warp(job);
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const int32_t group = lane / 4;
  const int32_t member = lane % 4;
  Complex64* out[kPairs];
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    out[pair] = reinterpret_cast<Complex64*>(
                    job.coefficients.of(warp.series, warp.field(2 * pair + member / 2), warp.share) + 2 * group) +
                member % 2;
  }
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) clear_chunks(job, warp, warp.series.chunks);

  for (int32_t index = warp.share; index * Tile::kTileNodes < warp.series.nodes; index += warp.shares) {
    Tile tile(job.recurrence, warp.series, index, shared);
    if (index == warp.share) clear_chunks(job, warp, tile.first_chunk());

    // Each lane loads whole nodes, and takes back one real of many.
    double2 values[kPairs][kProducts];
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
#pragma unroll
      for (int32_t f = 0; f < 2; ++f) {
        const NodeValues in(job, warp.index, warp.field(2 * pair + f));
#pragma unroll
        for (int32_t i = 0; i < kNodes; ++i) {
          const int32_t node = index * Tile::kTileNodes + lane * kNodes + i;
          const Pair64 sums = node < warp.series.nodes ? in.load_sums(node) : Pair64{};
          staged[2 * f][kWarp * i + lane] = {sums.first.re, sums.first.im};
          staged[2 * f + 1][kWarp * i + lane] = {sums.second.re, sums.second.im};
        }
      }
      __syncwarp();
      const double* reals = &staged[group / 2][member].x + group % 2;
#pragma unroll
      for (int32_t product = 0; product < kProducts; ++product)
        values[pair][product] = {reals[16 * product], reals[16 * product + 8]};
      __syncwarp();
    }

    for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
      tile.begin(chunk);
      Pair64 earlier[kPairs] = {};
#pragma unroll
      for (int32_t pair = 0; pair < kPairs; ++pair) {
        if (index != warp.share && 2 * pair + member / 2 < warp.fields)
          earlier[pair] = {out[pair][chunk * kWarp], out[pair][chunk * kWarp + 2]};
      }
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
      for (int32_t product = 0; product < kProducts; ++product) {
        const double2 near = staged[group][8 * product + member];
        const double2 far = staged[group][8 * product + member + 4];
#pragma unroll
        for (int32_t pair = 0; pair < kPairs; ++pair)
          multiply_add(sums[pair], near, far, values[pair][product].x, values[pair][product].y);
      }
#pragma unroll
      for (int32_t pair = 0; pair < kPairs; ++pair) {
        if (2 * pair + member / 2 >= warp.fields) continue;
        out[pair][chunk * kWarp] = earlier[pair].first + sums[pair].first;
        out[pair][chunk * kWarp + 2] = earlier[pair].second + sums[pair].second;
      }
    }
    __syncwarp();
  }
}

template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
constexpr SeriesKernel kSum{sum_series<kNodes, kPairs, kWarps>, kWarp * kNodes, 2 * kPairs};

template <int32_t kNodes, int32_t kPairs, int32_t kWarps>
constexpr SeriesKernel kProjection{project_series<kNodes, kPairs, kWarps>, kWarp * kNodes, 2 * kPairs};

}  // namespace

SeriesKernel tensor_sum_kernel(int32_t fields) {
  if (fields <= 2) return kSum<2, 1, 16>;
  return fields <= 4 ? kSum<4, 2, 8> : kSum<2, 4, 8>;
}

SeriesKernel tensor_projection_kernel(int32_t fields) {
  return fields <= 2 ? kProjection<4, 1, 8> : kProjection<4, 2, 8>;
}

}  // namespace healfft::core
