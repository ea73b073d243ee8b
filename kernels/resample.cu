#include "kernels/resample.hpp"

#include "kernels/mma.cuh"
#include "kernels/tune.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kWarps = 4;
constexpr int32_t kWarpColumns = 8;

constexpr int32_t kReals = 4;  // in a Pair64

// A lane's two sources of one round, loaded but not yet used.
template <class T>
struct Fetched {
  ComplexPair<T> values[2];
  double factors[2];
};

// sinks[sink][column] = sum over source of weights[source][sink] sources[source][column]
//
// A warp owns one band's 64 sinks in 8 columns, and takes 8 sources a round. The four reals of a north-south pair go
// to four products, so each lane loads and stores whole pairs, and nothing passes through shared memory.
template <class T, int32_t kTiles>
__global__ void __launch_bounds__(kWarp* kWarps, kTiles == 4 ? 2 : 3)
    resample(const __grid_constant__ TransferJob job) {
  constexpr int32_t kGpuBandSinks = 16 * kTiles;
  auto* sinks = reinterpret_cast<Site*>(dynamic_shared_memory());
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto member = static_cast<int32_t>(threadIdx.x % 4);
  const int32_t first_column =
      job.first_column + static_cast<int32_t>(blockIdx.y * kWarps + threadIdx.y) * kWarpColumns;
  const Band band = job.matrix.bands[blockIdx.x];
  const uint32_t thread = threadIdx.y * kWarp + threadIdx.x;
  if (thread < kGpuBandSinks) sinks[thread] = job.matrix.sinks[blockIdx.x * kGpuBandSinks + thread];
  __syncthreads();
  const bool reached = first_column < band.columns;
  if (first_column >= job.end_column || !(reached || job.write_zeros)) return;

  RealArray in = job.from.fields[static_cast<int32_t>(blockIdx.z)];
  in.assume<T>();
  const int32_t column = first_column + group;
  const int32_t m = job.orders.m(lesser(column, job.end_column - 1));
  const Site* sources = job.matrix.sources + band.first_source + member;
  const auto fetch = [&](const Site& near, const Site& far) {
    return Fetched<T>{{job.read<T>(in, near, column), job.read<T>(in, far, column)},
                      {job.source_factor(near, m), job.source_factor(far, m)}};
  };

  // Sites are loaded two rounds ahead and values one, to hide both latencies.
  Pair64 sums[kTiles][kReals] = {};
  Fetched<T> next = fetch(sources[0], sources[4]);
  Site near = sources[kBandMultiple];
  Site far = sources[kBandMultiple + 4];
  const double2* weights =
      reinterpret_cast<const double2*>(job.matrix.weights + band.first_weight) + member * (kGpuBandSinks / 2) + group;
  const int32_t count = reached ? band.sources : 0;
  double2 a[kTiles][2];
  const auto fetch_weights = [&](int32_t done, int32_t tile) {
    a[tile][0] = __ldg(weights + done * (kGpuBandSinks / 2) + 8 * tile);
    a[tile][1] = __ldg(weights + (done + 4) * (kGpuBandSinks / 2) + 8 * tile);
  };
#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) fetch_weights(0, tile);
#pragma unroll 1
  for (int32_t done = 0; done < count; done += kBandMultiple) {
    const Pair64 b_near = TransferJob::finish(next.values[0], next.factors[0], m);
    const Pair64 b_far = TransferJob::finish(next.values[1], next.factors[1], m);
    next = fetch(near, far);
    near = sources[done + 2 * kBandMultiple];
    far = sources[done + 2 * kBandMultiple + 4];
#pragma unroll
    for (int32_t tile = 0; tile < kTiles; ++tile) {
      multiply_add(sums[tile][0], a[tile][0], a[tile][1], b_near.first.re, b_far.first.re);
      multiply_add(sums[tile][1], a[tile][0], a[tile][1], b_near.first.im, b_far.first.im);
      multiply_add(sums[tile][2], a[tile][0], a[tile][1], b_near.second.re, b_far.second.re);
      multiply_add(sums[tile][3], a[tile][0], a[tile][1], b_near.second.im, b_far.second.im);
      fetch_weights(done + kBandMultiple, tile);
    }
  }

  RealArray out = job.to.fields[static_cast<int32_t>(blockIdx.z)];
  out.assume<T>();

  const int32_t out_column = first_column + 2 * member;
#pragma unroll
  for (int32_t row = 0; row < 2 * kTiles; ++row) {
    const Site sink = sinks[16 * (row / 2) + 2 * group + row % 2];
    Complex64 reals[kReals];  // of two columns each
#pragma unroll
    for (int32_t i = 0; i < kReals; ++i) reals[i] = row % 2 == 0 ? sums[row / 2][i].first : sums[row / 2][i].second;
    if (out_column < job.end_column)
      job.store(out, sink, out_column, {{reals[0].re, reals[1].re}, {reals[2].re, reals[3].re}});
    if (out_column + 1 < job.end_column)
      job.store(out, sink, out_column + 1, {{reals[0].im, reals[1].im}, {reals[2].im, reals[3].im}});
  }
}

}  // namespace

cudaError_t load_resample_kernels(bool& has_mma) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, resample<double, 4>);
  has_mma = attributes.ptxVersion >= 80;
  return status == cudaSuccess ? load(resample<float, 4>) : status;
}

cudaError_t launch_resample(cudaStream_t stream, const TransferJob& job) {
  const int kGpuBandSinks = tune("SINKS", 64);
  const dim3 grid(ceil_div(job.matrix.sink_count, kGpuBandSinks),
                  ceil_div(job.end_column - job.first_column, kWarps * kWarpColumns), job.fields);
  return launch(job.from.fields.array.single ? resample<float, 4>
                : kGpuBandSinks == 64        ? resample<double, 4>
                                             : resample<double, 2>,
                grid, dim3(kWarp, kWarps), kGpuBandSinks * sizeof(Site), stream, job);
}

}  // namespace healfft::core
