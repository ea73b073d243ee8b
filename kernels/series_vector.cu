// Series on the vector units: a step costs 2 multiply-adds a node, and 4 more for each field.
// kWarps is how many warps a multiprocessor should hold, which sets each one's share of the registers.

#include "kernels/warp_recurrence.cuh"

namespace healfft::core {
namespace {

// A warp owns one tile of one series. Coefficients pass through shared memory, a chunk at a time.
template <int32_t kNodes, int32_t kFields, int32_t kWarps, bool kShareMajor>
__global__ void __launch_bounds__(kWarp, kWarps) sum_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ typename CoefficientQueue<kFields>::Shared staged;
  const SeriesWarp<kFields, kShareMajor> warp(job);
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) return;

  Tile tile(job.recurrence, warp.series, warp.share, shared);
  const CoefficientQueue<kFields> queue(job, warp, staged);
  queue.fetch(tile.first_chunk());

  Pair64 sums[kFields][kNodes] = {};
  for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
    tile.begin(chunk);
    queue.fetch(chunk + 1);
#pragma unroll(kFields == 1 ? kChunkSteps : 4)
    for (int32_t step = 0; step < kChunkSteps; ++step) {
#pragma unroll
      for (int32_t f = 0; f < kFields; ++f) {
        const Complex64 even = staged[chunk % 2][f][2 * step];
        const Complex64 odd = staged[chunk % 2][f][2 * step + 1];
#pragma unroll
        for (int32_t i = 0; i < kNodes; ++i) {
          sums[f][i] = sums[f][i] + tile.value[i] * Pair64{even, odd};
        }
      }
      tile.advance(tile.factors_of(step));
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

// A warp owns one part of one series, and adds tiles share, share + shares, ... into it.
//
// A lane sums over its own nodes, then trades with its neighbour, so that even lanes have even sums and odd lanes odd
// ones. These cross shared memory, and lane 2 step + parity adds up its 16, in a fixed order. It does so during the
// next chunk, one for each step, which keeps the multipliers busy.
template <int32_t kNodes, int32_t kFields, int32_t kWarps>
__global__ void __launch_bounds__(kWarp, kWarps) project_series(const __grid_constant__ SeriesJob job) {
  using Tile = WarpRecurrence<kNodes>;
  __shared__ typename Tile::Shared shared;
  __shared__ Complex64 crossing[2][kFields][kChunkSteps][kWarp + 2];  // padded against bank conflicts
  const SeriesWarp<kFields> warp(job);
  const auto lane = static_cast<int32_t>(threadIdx.x);
  if (warp.share * Tile::kTileNodes >= warp.series.nodes) clear_chunks(job, warp, warp.series.chunks);

  for (int32_t index = warp.share; index * Tile::kTileNodes < warp.series.nodes; index += warp.shares) {
    Tile tile(job.recurrence, warp.series, index, shared);
    if (index == warp.share) clear_chunks(job, warp, tile.first_chunk());
    if (tile.first_chunk() == warp.series.chunks) continue;
    Pair64 data[kFields][kNodes];  // the parity to keep, and the one to trade
    Complex64* out[kFields];
#pragma unroll
    for (int32_t f = 0; f < kFields; ++f) {
      out[f] = reinterpret_cast<Complex64*>(job.coefficients.of(warp.series, warp.field(f), warp.share)) + lane;
      const NodeValues in(job, warp.index, warp.field(f));
#pragma unroll
      for (int32_t i = 0; i < kNodes; ++i) {
        const int32_t node = index * Tile::kTileNodes + lane * kNodes + i;
        const Pair64 sums = node < warp.series.nodes ? in.load_sums(node) : Pair64{};
        data[f][i] = lane % 2 == 0 ? sums : Pair64{sums.second, sums.first};
      }
    }

    // The first chunk has no chunk behind it: it adds up leftovers, and drops the result.
    const auto behind = [&](int32_t chunk, int32_t f, int32_t step) {
      return crossing[(chunk + 1) % 2][f][lane / 2][2 * step + lane % 2];
    };
    Complex64 totals[kFields] = {};
    Complex64 earlier[kFields] = {};
    for (int32_t chunk = tile.first_chunk(); chunk < warp.series.chunks; ++chunk) {
      tile.begin(chunk);
#pragma unroll
      for (int32_t f = 0; f < kFields; ++f) {
        totals[f] = earlier[f];
        if (index != warp.share && f < warp.fields) earlier[f] = out[f][chunk * kWarp];
      }
      double2 factors = tile.factors_of(0);
#pragma unroll(kFields == 1 ? kChunkSteps : 4)
      for (int32_t step = 0; step < kChunkSteps; ++step) {
        const double2 next_factors = tile.factors_of((step + 1) % kChunkSteps);
#pragma unroll
        for (int32_t f = 0; f < kFields; ++f) {
          const Complex64 term = behind(chunk, f, step);
          Pair64 sum = tile.value[0] * data[f][0];
#pragma unroll
          for (int32_t i = 1; i < kNodes; ++i) sum = sum + tile.value[i] * data[f][i];
          const Complex64 traded = exchange(kWholeWarp, sum.second, 1);
          if (f == kFields - 1) tile.advance(factors);
          crossing[chunk % 2][f][step][lane] = sum.first + traded;
          totals[f] = totals[f] + term;
        }
        factors = next_factors;
      }
#pragma unroll
      for (int32_t f = 0; f < kFields; ++f) {
        if (chunk != tile.first_chunk() && f < warp.fields) out[f][(chunk - 1) * kWarp] = totals[f];
      }
    }
    __syncwarp();
#pragma unroll
    for (int32_t f = 0; f < kFields; ++f) {
      Complex64 total = earlier[f];
      for (int32_t step = 0; step < kChunkSteps; ++step) total = total + behind(warp.series.chunks, f, step);
      if (f < warp.fields) out[f][(warp.series.chunks - 1) * kWarp] = total;
    }
    __syncwarp();
  }
}

template <int32_t kNodes, int32_t kFields, int32_t kWarps, bool kShareMajor = true>
constexpr SeriesKernel kSum{sum_series<kNodes, kFields, kWarps, kShareMajor>, kWarp * kNodes, kFields};

template <int32_t kNodes, int32_t kFields, int32_t kWarps>
constexpr SeriesKernel kProjection{project_series<kNodes, kFields, kWarps>, kWarp * kNodes, kFields};

}  // namespace

SeriesKernel vector_sum_kernel(int32_t fields, bool narrow) {
  if (fields == 1) return narrow ? kSum<2, 1, 16, false> : kSum<8, 1, 8>;
  if (fields == 2) return kSum<4, 2, 12>;
  return fields == 3 ? kSum<4, 3, 8> : kSum<2, 4, 12>;
}

SeriesKernel vector_projection_kernel(int32_t fields, bool narrow) {
  if (fields == 1 || fields == 3) return narrow ? kProjection<4, 1, 8> : kProjection<8, 1, 8>;
  return kProjection<4, 2, 4>;
}

cudaError_t load_series_kernel(const SeriesKernel& kernel) { return load(kernel.function); }

cudaError_t launch_series(cudaStream_t stream, const SeriesKernel& kernel, const SeriesJob& job, int32_t shares) {
  const int32_t warps = shares * ceil_div(job.coefficients.fields, kernel.fields) * job.series_count;
  return launch(kernel.function, warps, kWarp, 0, stream, job);
}

}  // namespace healfft::core
