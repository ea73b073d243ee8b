// Series on the vector units: a step costs 2 multiply-adds a node, and 4 more for each field.
#include "kernels/tune.hpp"
#include "kernels/warp_recurrence.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kReals = 4;  // in a Pair64

// A warp owns one tile of one series. Coefficients pass through shared memory, a chunk at a time.
template <int32_t kNodes, int32_t kFields>
__global__ void __launch_bounds__(kWarp) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ Complex64 staged[kFields][kWarp];
  const SeriesWarp<kFields> warp(job);
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) return;

  Tile tile(job.recurrence, warp.series, warp.share, shared);
  Complex64 fetched[kFields] = {};
  const auto fetch = [&](int32_t chunk) {
    if (chunk >= warp.series.chunks) return;
#pragma unroll
    for (int32_t f = 0; f < kFields; ++f) {
      fetched[f] = reinterpret_cast<const Complex64*>(
          job.coefficients.of(warp.series, warp.field(f)))[chunk * kWarp + threadIdx.x];
    }
  };
  fetch(tile.first_chunk());

  Pair64 sums[kFields][kNodes] = {};
  for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
    __syncwarp();
    tile.begin(chunk);
#pragma unroll
    for (int32_t f = 0; f < kFields; ++f) staged[f][threadIdx.x] = fetched[f];
    fetch(chunk + 1);
    __syncwarp();
#pragma unroll(kFields == 1 ? 16 : 4)
    for (int32_t step = 0; step < kChunkSteps; ++step) {
#pragma unroll
      for (int32_t f = 0; f < kFields; ++f) {
        const Complex64 even = staged[f][2 * step];
        const Complex64 odd = staged[f][2 * step + 1];
#pragma unroll
        for (int32_t i = 0; i < kNodes; ++i) {
          sums[f][i] = {sums[f][i].first + tile.value[i] * even, sums[f][i].second + tile.value[i] * odd};
        }
      }
      tile.advance(step);
    }
  }

  const auto first_node = static_cast<int32_t>(warp.share * Tile::kTileNodes + threadIdx.x * kNodes);
#pragma unroll
  for (int32_t f = 0; f < kFields; ++f) {
    const NodeValues out(job, warp.index, warp.field(f));
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) {
      if (f < warp.fields && first_node + i < warp.series.nodes) out.store_sums(first_node + i, sums[f][i]);
    }
  }
}

// A warp owns one part of one series, and adds tiles share, share + shares, ... into it. Each lane sums over its own
// nodes; a round of steps then crosses shared memory, so that each lane sums one real over all lanes, in a fixed order.
template <int32_t kNodes, int32_t kFields>
__global__ void __launch_bounds__(kWarp) project_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  constexpr int32_t kRoundSteps = kWarp / kReals / kFields;
  __shared__ typename Tile::Shared shared;
  __shared__ double crossing[kWarp][kWarp + 1];
  const SeriesWarp<kFields> warp(job);
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const int32_t lane_field = lane / (kReals * kRoundSteps);
  double* out = reinterpret_cast<double*>(job.coefficients.of(warp.series, warp.field(lane_field), warp.share)) +
                lane % (kReals * kRoundSteps);
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) clear_chunks(job, warp, warp.series.chunks);

  for (int32_t index = warp.share; index * Tile::kTileNodes < warp.series.nodes; index += warp.shares) {
    Tile tile(job.recurrence, warp.series, index, shared);
    if (index == warp.share) clear_chunks(job, warp, tile.first_chunk());
    const bool adding = index != warp.share && lane_field < warp.fields;
    Pair64 data[kFields][kNodes];
#pragma unroll
    for (int32_t f = 0; f < kFields; ++f) {
      const NodeValues in(job, warp.index, warp.field(f));
#pragma unroll
      for (int32_t i = 0; i < kNodes; ++i) {
        const int32_t node = index * Tile::kTileNodes + lane * kNodes + i;
        data[f][i] = node < warp.series.nodes ? in.load_sums(node) : Pair64{};
      }
    }

    for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
      tile.begin(chunk);
#pragma unroll 1
      for (int32_t first_step = 0; first_step < kChunkSteps; first_step += kRoundSteps) {
        __syncwarp();
        double& result = out[kReals * (chunk * kChunkSteps + first_step)];
        const double earlier = adding ? result : 0;
#pragma unroll
        for (int32_t step = 0; step < kRoundSteps; ++step) {
#pragma unroll
          for (int32_t f = 0; f < kFields; ++f) {
            Pair64 sum{tile.value[0] * data[f][0].first, tile.value[0] * data[f][0].second};
#pragma unroll
            for (int32_t i = 1; i < kNodes; ++i) {
              sum = {sum.first + tile.value[i] * data[f][i].first, sum.second + tile.value[i] * data[f][i].second};
            }
            const int32_t row = kReals * (f * kRoundSteps + step);
            crossing[row][lane] = sum.first.re;
            crossing[row + 1][lane] = sum.first.im;
            crossing[row + 2][lane] = sum.second.re;
            crossing[row + 3][lane] = sum.second.im;
          }
          tile.advance(first_step + step);
        }
        __syncwarp();
        double totals[4];
#pragma unroll
        for (int32_t j = 0; j < kWarp; ++j)
          totals[j % 4] = j < 4 ? crossing[lane][j] : totals[j % 4] + crossing[lane][j];
        if (lane_field < warp.fields) result = earlier + ((totals[0] + totals[1]) + (totals[2] + totals[3]));
      }
    }
    __syncwarp();
  }
}

template <int32_t kNodes, int32_t kFields>
constexpr SeriesKernel kSum{sum_series<kNodes, kFields>, kWarp * kNodes, kFields};

template <int32_t kNodes, int32_t kFields>
constexpr SeriesKernel kProjection{project_series<kNodes, kFields>, kWarp * kNodes, kFields};

}  // namespace

SeriesKernel vector_sum_kernel(int32_t fields, bool narrow) {
  if (fields == 1) return narrow ? kSum<2, 1> : tune("SUM4", 0) ? kSum<4, 1> : kSum<8, 1>;
  if (fields == 2) return tune("SUM4", 0) ? kSum<4, 2> : kSum<8, 2>;
  return fields == 3 ? kSum<4, 3> : kSum<4, 4>;
}

SeriesKernel vector_projection_kernel(int32_t fields, bool narrow) {
  if (fields == 1) return narrow ? kProjection<4, 1> : kProjection<8, 1>;
  return fields == 2 ? kProjection<8, 2> : kProjection<4, 4>;
}

cudaError_t load_series_kernel(const SeriesKernel& kernel) { return load(kernel.function); }

cudaError_t launch_series(cudaStream_t stream, const SeriesKernel& kernel, const SeriesJob& given, int32_t shares) {
  SeriesJob job = given;
  job.share_major = tune("SHARE_MAJOR", 0);
  const int32_t warps = shares * ceil_div(job.coefficients.fields, kernel.fields) * job.series_count;
  return launch(kernel.function, warps, kWarp, 0, stream, job);
}

}  // namespace healfft::core
