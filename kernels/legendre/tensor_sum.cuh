// A warp's sums of one tile on the tensor cores. The recurrence runs once, on the vector units, and each chunk of it
// reaches the matrix products through shared memory. The 8 columns of a product are the 4 reals of two tracks.
#pragma once

#include "kernels/base/mma.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {

constexpr int32_t kReals = 4;                    // in a PairDouble
constexpr int32_t kHalfChunk = kChunkSteps / 2;  // the steps of a product

template <int32_t kNodes>
constexpr int32_t kProducts = kWarp * kNodes / 16;

// Each slot of a step has two of a lane's nodes. It is padded against bank conflicts.
template <int32_t kNodes>
using Staged = double2[kChunkSteps][kWarp * kNodes / 2 + 32 / sizeof(double2)];

template <int32_t kNodes, class Advance, class Factors>
__device__ __forceinline__ void stage_step(WarpRecurrence<double, kNodes>& tile, Advance advance, Factors factors,
                                           double2* staged) {
#pragma unroll
  for (int32_t i = 0; i < kNodes / 2; ++i) staged[kWarp * i + threadIdx.x] = {tile.value[2 * i], tile.value[2 * i + 1]};
  advance(factors);
}

// A lane's entries of the products' right-hand sides, in one half of a chunk.
template <int32_t kPairs, class Coefficients>
__device__ __forceinline__ void load_columns(const Coefficients& coefficients, int32_t half,
                                             double2 (&columns)[kPairs]) {
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto step = static_cast<int32_t>(kHalfChunk * half + threadIdx.x % 4);
#pragma unroll
  for (int32_t pair = 0; pair < kPairs; ++pair) {
    const double* reals = &coefficients[2 * pair + group / kReals][2 * step].re + group % kReals;
    columns[pair] = {reals[0], reals[4 * kReals]};
  }
}

// Multiplies one half of the staged steps, and meanwhile runs the recurrence through the other half. Shared memory and
// the multipliers are about equally loaded, so neither should wait for the other.
template <int32_t kHalf, int32_t kNodes, int32_t kPairs, class Advance>
__device__ __forceinline__ void multiply_and_run(WarpRecurrence<double, kNodes>& tile, Advance advance,
                                                 Staged<kNodes>& staged, const double2 (&columns)[kPairs],
                                                 int32_t tracks, PairDouble (&sums)[kPairs][kProducts<kNodes>]) {
  constexpr int32_t kFirstRun = kHalfChunk * (1 - kHalf);
  constexpr int32_t kSteps = kHalfChunk / kProducts<kNodes>;  // that run beside each product
  const double2* near_row = &staged[kHalfChunk * kHalf + threadIdx.x % 4][threadIdx.x / 4];
  const double2* far_row = &staged[kHalfChunk * kHalf + threadIdx.x % 4 + 4][threadIdx.x / 4];
  double2 near = near_row[0];
  double2 far = far_row[0];
  auto factors = tile.factors_of(kFirstRun);
#pragma unroll
  for (int32_t product = 0; product < kProducts<kNodes>; ++product) {
    const double2 next_near = near_row[8 * lesser(product + 1, kProducts<kNodes> - 1)];
    const double2 next_far = far_row[8 * lesser(product + 1, kProducts<kNodes> - 1)];
#pragma unroll
    for (int32_t step = kSteps * product; step < kSteps * (product + 1); ++step) {
      const auto next_factors = tile.factors_of(kFirstRun + lesser(step + 1, kHalfChunk - 1));
      stage_step(tile, advance, factors, staged[kFirstRun + step]);
      factors = next_factors;
    }
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      if (pair == 0 || 2 * pair < tracks)
        multiply_add(sums[pair][product], near, far, columns[pair].x, columns[pair].y);
    }
    near = next_near;
    far = next_far;
  }
}

template <int32_t kNodes, int32_t kPairs>
struct SumShared {
  typename WarpRecurrence<double, kNodes>::Shared tile;
  Staged<kNodes> staged;
  typename CoefficientQueue<double, 2 * kPairs>::Shared coefficients;
};

// Adds all of the tile's chunks.
template <int32_t kNodes, int32_t kPairs>
__device__ __forceinline__ void add_steps(WarpRecurrence<double, kNodes>& tile,
                                          const CoefficientQueue<double, 2 * kPairs>& queue, int32_t tracks,
                                          SumShared<kNodes, kPairs>& shared,
                                          PairDouble (&sums)[kPairs][kProducts<kNodes>]) {
  queue.fetch(tile.first_chunk());
  tile.run([&](auto advance) {
    if (tile.first_chunk() == tile.end_chunk()) return;
    tile.begin(tile.first_chunk());
#pragma unroll
    for (int32_t step = 0; step < kHalfChunk; ++step)
      stage_step(tile, advance, tile.factors_of(step), shared.staged[step]);
    queue.fetch(tile.first_chunk() + 1);
    for (int32_t chunk = tile.first_chunk(); chunk < tile.end_chunk(); ++chunk) {
      double2 columns[kPairs];
      __syncwarp();
      load_columns(shared.coefficients[chunk % 2], 0, columns);
      multiply_and_run<0>(tile, advance, shared.staged, columns, tracks, sums);
      load_columns(shared.coefficients[chunk % 2], 1, columns);
      tile.begin(chunk + 1);
      queue.fetch(chunk + 2);
      multiply_and_run<1>(tile, advance, shared.staged, columns, tracks, sums);
    }
  });
}

template <int32_t kPairs, int32_t kCount, class Warp>
__device__ __forceinline__ void store_tile(const SeriesJob& job, const Warp& warp,
                                           const PairDouble (&sums)[kPairs][kCount]) {
  constexpr int32_t kNodes = kCount / kProducts<1>;
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto place = static_cast<int32_t>(threadIdx.x % 4);
  // A lane has the even or the odd sums of two nodes. It trades with its neighbour for both sums of one.
  const bool odd = place % 2 != 0;
  const auto node_of = [&](int32_t product) {
    return warp.share * kWarp * kNodes + (product % 4 * 8 + group) * kNodes + product / 4 * 2 + place % 2;
  };
  NodeFactors<double> factors[kProducts<kNodes>];
#pragma unroll
  for (int32_t product = 0; product < kProducts<kNodes>; ++product)
    factors[product] = NodeFactors<double>::at(job, node_of(product));
  with_stored_type<double>(job.values.array, [&]<class T>(T /*zero*/) {
#pragma unroll
    for (int32_t pair = 0; pair < kPairs; ++pair) {
      const int32_t track = 2 * pair + place / 2;
      const auto out = warp.template values<T, double>(job, track);
#pragma unroll
      for (int32_t product = 0; product < kProducts<kNodes>; ++product) {
        const PairDouble own = sums[pair][product];
        const ComplexDouble traded = exchange(kWholeWarp, odd ? own.first : own.second, 1);
        out.store_sums(track < warp.tracks ? node_of(product) : INT32_MAX,
                       odd ? PairDouble{traded, own.second} : PairDouble{own.first, traded}, factors[product]);
      }
    }
  });
}

}  // namespace healfft::core
