#include "kernels/resample.hpp"

#include "kernels/async_copy.cuh"
#include "kernels/mma.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kWarps = 4;
constexpr int32_t kWarpColumns = 8;
constexpr int32_t kReals = 4;  // in a Pair64
constexpr int32_t kTiles = kGpuBandSinks / 16;
constexpr int32_t kStages = kRoundsAhead;

// Eight sites by eight columns in shared memory. It follows the order of global memory, or an asynchronous copy would
// split into one request for each element, and it is padded against bank conflicts.
template <class T, bool kOfRings>
class alignas(16) Patch {
 public:
  __device__ __forceinline__ Complex<T>& at(int32_t site, int32_t hemisphere, int32_t column) {
    const int32_t row = 2 * site + hemisphere;
    return values_[kOfRings ? row * (kWarpColumns + 1) + column : column * (kRows + 1) + row];
  }

 private:
  static constexpr int32_t kRows = 2 * kBandMultiple;
  Complex<T> values_[kRows * (kWarpColumns + 1)];
};

// One of the four elements of a Patch that a lane moves to or from global memory. Eight neighbouring lanes cover a
// cache line there: 8 columns of a ring, or both hemispheres of 4 nodes.
struct Element {
  int32_t site;
  int32_t hemisphere;
  int32_t column;

  __device__ __forceinline__ Element(int32_t i, bool of_rings) {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    site = 4 * (i / 2) + (of_rings ? lane / 8 : lane / 2 % 4);
    hemisphere = of_rings ? i % 2 : lane % 2;
    column = of_rings ? lane % 8 : 4 * (i % 2) + lane / 8;
  }
};

// Brings a warp the sources of each round, kStages - 1 rounds before it needs them.
template <class T, bool kFromRings, bool kAligned>
class SourceQueue {
 public:
  __device__ __forceinline__ SourceQueue(const TransferJob& job, const Band& band, int32_t first_column)
      : job_(job),
        sites_(job.matrix.sources.sites + band.first_source),
        data_(job.from.fields[static_cast<int32_t>(blockIdx.z)].at<T>(job.from.offset(first_column))),
        first_column_(first_column) {
    load_sites();
  }

  // Starts the copies of the next round, or writes zeros past the band's end.
  __device__ __forceinline__ void push(Patch<T, kFromRings>& patch, bool inside) {
#pragma unroll
    for (int32_t i = 0; i < 4; ++i) {
      const Element element(i, kFromRings);
      const Site& site = next_[i / 2];
      const int64_t offset = site.offset(element.hemisphere);
      const bool present =
          inside && offset >= 0 && first_column_ + element.column < lesser(site.columns, job_.end_column);
      const T* from = data_ + (present ? offset + element.column * job_.from.column_stride : 0);
      Complex<T>& slot = patch.at(element.site, element.hemisphere, element.column);
      if constexpr (kAligned) {
        copy_async(&slot, from, present);
      } else {
        copy_async(&slot.re, from, present);
        copy_async(&slot.im, from + 1, present);
      }
    }
    end_copy_group();
    sites_ += kBandMultiple;
    load_sites();
  }

 private:
  __device__ __forceinline__ void load_sites() {
    next_[0] = sites_[Element(0, kFromRings).site];
    next_[1] = sites_[Element(2, kFromRings).site];
  }

  const TransferJob& job_;
  const Site* sites_;
  const T* data_;
  int32_t first_column_;
  Site next_[2];
};

// Passes 16 sinks through two patches, so that they leave in whole cache lines.
template <class T, bool kToRings>
__device__ __forceinline__ void store_tile(const TransferJob& job, const Pair64 (&sums)[kReals], int32_t first_sink,
                                           int32_t first_column, Patch<double, true>* patches) {
  Sink sinks[4];
#pragma unroll
  for (int32_t i = 0; i < 4; ++i)
    sinks[i] = job.sink(first_sink + i / 2 * kBandMultiple + Element(2 * (i % 2), kToRings).site);

  const uint32_t group = threadIdx.x / 4;
  const uint32_t column = 2 * (threadIdx.x % 4);
  __syncwarp();
#pragma unroll
  for (int32_t i = 0; i < 4; ++i) {
    const int32_t row = i / 2;
    const int32_t hemisphere = i % 2;
    const Complex64 re = row == 0 ? sums[2 * hemisphere].first : sums[2 * hemisphere].second;  // of two columns
    const Complex64 im = row == 0 ? sums[2 * hemisphere + 1].first : sums[2 * hemisphere + 1].second;
    Complex64* slots = &patches[group / 4].at(2 * (group % 4) + row, hemisphere, column);
    slots[0] = {re.re, im.re};
    slots[1] = {re.im, im.im};
  }
  __syncwarp();

  RealArray out = job.to.fields[static_cast<int32_t>(blockIdx.z)];
  out.assume<T>();
#pragma unroll
  for (int32_t i = 0; i < 8; ++i) {
    const Element element(i % 4, kToRings);
    job.store(out, sinks[i / 2], element.hemisphere, first_column + element.column,
              patches[i / 4].at(element.site, element.hemisphere, element.column));
  }
}

// sinks[sink][column] = sum over source of weights[source][sink] sources[source][column]
//
// A warp owns one band's 64 sinks in 8 columns, and takes 8 sources a round. The four reals of a north-south pair go to
// four products. Warps share nothing but the weights, through L1.
template <class T, bool kFromRings, bool kAligned>
__global__ void __launch_bounds__(kWarp* kWarps, 2) resample(const __grid_constant__ TransferJob job) {
  __shared__ Patch<T, kFromRings> all_patches[kWarps][kStages];
  static_assert(sizeof all_patches[0] >= 2 * sizeof(Patch<double, true>), "store_tile() reuses them");
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto member = static_cast<int32_t>(threadIdx.x % 4);
  const int32_t first_column =
      job.first_column + static_cast<int32_t>(blockIdx.y * kWarps + threadIdx.y) * kWarpColumns;
  const Band band = job.matrix.bands[blockIdx.x];
  const bool reached = first_column < band.columns;
  if (first_column >= job.end_column || !(reached || job.write_zeros)) return;

  const int32_t rounds = reached ? band.sources / kBandMultiple : 0;
  Patch<T, kFromRings>* patches = all_patches[threadIdx.y];
  SourceQueue<T, kFromRings, kAligned> queue(job, band, first_column);
#pragma unroll
  for (int32_t round = 0; round < kStages - 1; ++round) queue.push(patches[round], round < rounds);

  const int32_t m = job.orders.m(lesser(first_column + group, job.end_column - 1));
  const double* factors = job.source_factors(m) + band.first_source + member;
  const double2* weights = reinterpret_cast<const double2*>(job.matrix.weights + band.first_weight) + threadIdx.x;
  double2 a[kTiles][2];
  const auto fetch_weights = [&](int32_t tile) {
    a[tile][0] = __ldg(weights + kWarp * tile);
    a[tile][1] = __ldg(weights + kWarp * (kTiles + tile));
  };
#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) fetch_weights(tile);
  double2 factor{__ldg(factors), __ldg(factors + 4)};

  Pair64 sums[kTiles][kReals] = {};
#pragma unroll 1
  for (int32_t round = 0; round < rounds; ++round) {
    await_copy_groups<kStages - 2>();
    __syncwarp();
    const auto source = [&](int32_t site) {
      auto& patch = patches[round % kStages];
      return Pair64{patch.at(site, 0, group).template as<double>(), patch.at(site, 1, group).template as<double>()};
    };
    const Pair64 near = factor.x * source(member);
    const Pair64 far = factor.y * source(member + 4);
    queue.push(patches[(round + kStages - 1) % kStages], round + kStages - 1 < rounds);
    factors += kBandMultiple;
    weights += kBandMultiple * kGpuBandSinks / 2;
    factor = {__ldg(factors), __ldg(factors + 4)};
#pragma unroll
    for (int32_t tile = 0; tile < kTiles; ++tile) {
      multiply_add(sums[tile][0], a[tile][0], a[tile][1], near.first.re, far.first.re);
      multiply_add(sums[tile][1], a[tile][0], a[tile][1], near.first.im, far.first.im);
      multiply_add(sums[tile][2], a[tile][0], a[tile][1], near.second.re, far.second.re);
      multiply_add(sums[tile][3], a[tile][0], a[tile][1], near.second.im, far.second.im);
      fetch_weights(tile);
    }
  }
  await_copy_groups<0>();

#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) {
    store_tile<T, !kFromRings>(job, sums[tile], static_cast<int32_t>(blockIdx.x) * kGpuBandSinks + 16 * tile,
                               first_column, reinterpret_cast<Patch<double, true>*>(patches));
  }
}

// Only rings can be a caller's array, which may be aligned just to its reals.
template <class T>
auto kernel_for(const TransferJob& job) {
  if (job.to_rings) return resample<T, false, true>;
  const bool aligned = reinterpret_cast<uintptr_t>(job.from.fields.array.data) % sizeof(Complex<T>) == 0;
  return aligned ? resample<T, true, true> : resample<T, true, false>;
}

}  // namespace

cudaError_t load_resample_kernels(bool& has_mma) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, resample<double, false, true>);
  has_mma = attributes.ptxVersion >= 80;
  if (status != cudaSuccess) return status;
  return load(resample<double, true, true>, resample<double, true, false>, resample<float, false, true>,
              resample<float, true, true>, resample<float, true, false>);
}

cudaError_t launch_resample(cudaStream_t stream, const TransferJob& job) {
  const dim3 grid(job.matrix.sinks.count / kGpuBandSinks,
                  ceil_div(job.end_column - job.first_column, kWarps * kWarpColumns), job.fields);
  return launch(job.from.fields.array.single ? kernel_for<float>(job) : kernel_for<double>(job), grid,
                dim3(kWarp, kWarps), 0, stream, job);
}

}  // namespace healfft::core
