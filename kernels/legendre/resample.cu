#include "kernels/legendre/resample.hpp"

#include "kernels/base/async_copy.cuh"
#include "kernels/base/mma.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kWarps = 4;
constexpr int32_t kWarpColumns = 8;
constexpr int32_t kReals = 4;  // in a PairDouble
constexpr int32_t kTiles = kGpuPanelSinks / 16;
constexpr int32_t kStages = 3;                                          // rounds in shared memory at once
constexpr int32_t kRoundWeights = kPanelMultiple * kGpuPanelSinks / 2;  // in twos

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
  static constexpr int32_t kRows = 2 * kPanelMultiple;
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

template <class T, bool kFromRings>
struct Shared {
  union {
    Patch<T, kFromRings> sources[kStages];
    Patch<double, true> results[2];
  } of_warp[kWarps];
  double2 weights[kStages][kRoundWeights];
  double factors[kStages][2][kPanelMultiple];  // by the parity of m + spin
  Site sites[2 * kStages][kPanelMultiple];
  Site sinks[kGpuPanelSinks];
  double sink_factors[kGpuPanelSinks];
};

// Brings a block all that each round needs, kStages - 1 rounds early. The sites, which say where to find a round's
// sources, come earlier by as much again.
template <class T, bool kFromRings, bool kAligned>
class RoundQueue {
 public:
  __device__ __forceinline__ RoundQueue(const TransferJob& job, const Panel& panel, int32_t rounds,
                                        int32_t first_column, Shared<T, kFromRings>& shared)
      : job_(job),
        shared_(shared),
        weights_(reinterpret_cast<const double2*>(job.matrix.weights + panel.first_weight) + thread()),
        column_(first_column + Element(0, kFromRings).column),
        data_(job.from.fields[static_cast<int32_t>(blockIdx.z)].at<T>(job.from.offset(column_))),
        first_source_(panel.first_source),
        rounds_(rounds) {
    const int32_t first_sink = static_cast<int32_t>(blockIdx.x) * kGpuPanelSinks;
    static_assert(sizeof shared.sinks == sizeof(double2) * kWarp * kWarps);
    copy_async(reinterpret_cast<double2*>(shared.sinks) + thread(),
               reinterpret_cast<const double2*>(job.matrix.sinks.sites + first_sink) + thread());
    if (thread() < kGpuPanelSinks) {
      copy_async(shared.sink_factors + thread(),
                 job.matrix.sinks.factors_for(job.to.weighting, 0) + first_sink + thread());
    }
#pragma unroll
    for (int32_t round = 0; round < kStages - 1; ++round) fetch_sites(round);
    end_copy_group();
    await_copy_groups<0>();
    __syncthreads();
#pragma unroll
    for (int32_t round = 0; round < kStages - 1; ++round) fetch(round);
  }

  // Waits until the round is in shared memory, and starts the copies of a later one.
  __device__ __forceinline__ void begin(int32_t round) const {
    await_copy_groups<kStages - 2>();
    __syncthreads();
    fetch(round + kStages - 1);
  }

 private:
  static __device__ __forceinline__ int32_t thread() { return static_cast<int32_t>(threadIdx.y * kWarp + threadIdx.x); }

  __device__ __forceinline__ void fetch_sites(int32_t round) const {
    constexpr size_t kCopies = kPanelMultiple * sizeof(Site) / sizeof(double2);
    if (round >= rounds_ || threadIdx.y != 1 || threadIdx.x >= kCopies) return;
    const Site* sites = job_.matrix.sources.sites + first_source_ + round * kPanelMultiple;
    copy_async(reinterpret_cast<double2*>(shared_.sites[round % (2 * kStages)]) + threadIdx.x,
               reinterpret_cast<const double2*>(sites) + threadIdx.x);
  }

  __device__ __forceinline__ void fetch(int32_t round) const {
    if (round < rounds_) {
      const int32_t stage = round % kStages;
      fetch_sources(shared_.sites[round % (2 * kStages)], shared_.of_warp[threadIdx.y].sources[stage]);
#pragma unroll
      for (int32_t i = 0; i < kRoundWeights; i += kWarp * kWarps)
        copy_async(&shared_.weights[stage][i + thread()], weights_ + round * kRoundWeights + i);
      if (thread() < 2 * kPanelMultiple) {
        const int32_t parity = thread() / kPanelMultiple;
        const int32_t source = thread() % kPanelMultiple;
        copy_async(&shared_.factors[stage][parity][source],
                   job_.matrix.sources.factors_for(job_.from.weighting, parity) + first_source_ +
                       round * kPanelMultiple + source);
      }
      fetch_sites(round + kStages - 1);
    }
    end_copy_group();
  }

  __device__ __forceinline__ void fetch_sources(const Site* sites, Patch<T, kFromRings>& patch) const {
    int64_t offsets[4];
    int32_t columns[4];
#pragma unroll
    for (int32_t i = 0; i < 4; ++i) {
      const Element element(i, kFromRings);
      offsets[i] = sites[element.site].offset(element.hemisphere);
      columns[i] = lesser(sites[element.site].columns, job_.end_column);
    }
#pragma unroll
    for (int32_t i = 0; i < 4; ++i) {
      const Element element(i, kFromRings);
      const int32_t further = kFromRings ? 0 : 4 * (i % 2);
      const bool present = offsets[i] >= 0 && column_ + further < columns[i];
      const T* from = data_ + further * job_.from.column_stride + offsets[i];
      Complex<T>& slot = patch.at(element.site, element.hemisphere, element.column);
      if constexpr (kAligned) {
        copy_async(&slot, from, present);
      } else {
        copy_async(&slot.re, from, present);
        copy_async(&slot.im, from + 1, present);
      }
    }
  }

  const TransferJob& job_;
  Shared<T, kFromRings>& shared_;
  const double2* weights_;
  int32_t column_;  // of the lane's first element
  const T* data_;
  int32_t first_source_;
  int32_t rounds_;
};

// Passes 16 sinks through two patches, so that they leave in whole cache lines.
template <class T, bool kFromRings>
__device__ __forceinline__ void store_tile(const TransferJob& job, const PairDouble (&sums)[kReals], int32_t first_sink,
                                           int32_t first_column, Shared<T, kFromRings>& shared) {
  Patch<double, true>* patches = shared.of_warp[threadIdx.y].results;
  const uint32_t group = threadIdx.x / 4;
  const uint32_t column = 2 * (threadIdx.x % 4);
  __syncwarp();
#pragma unroll
  for (int32_t i = 0; i < 4; ++i) {
    const int32_t row = i / 2;
    const int32_t hemisphere = i % 2;
    const ComplexDouble re = row == 0 ? sums[2 * hemisphere].first : sums[2 * hemisphere].second;  // of two columns
    const ComplexDouble im = row == 0 ? sums[2 * hemisphere + 1].first : sums[2 * hemisphere + 1].second;
    ComplexDouble* slots = &patches[group / 4].at(2 * (group % 4) + row, hemisphere, column);
    slots[0] = {re.re, im.re};
    slots[1] = {re.im, im.im};
  }
  __syncwarp();

  RealArray out = job.to.fields[static_cast<int32_t>(blockIdx.z)];
  out.assume<T>();
#pragma unroll
  for (int32_t i = 0; i < 8; ++i) {
    const Element element(i % 4, !kFromRings);
    const int32_t sink = first_sink + i / 4 * kPanelMultiple + element.site;
    job.store(out, {shared.sinks[sink], shared.sink_factors[sink]}, element.hemisphere, first_column + element.column,
              patches[i / 4].at(element.site, element.hemisphere, element.column));
  }
}

// sinks[sink][column] = sum over source of weights[source][sink] sources[source][column]
//
// A warp owns one panel's 64 sinks in 8 columns, and takes 8 sources a round. The four reals of a north-south pair go
// to four products. Of each product's 16 sinks, a lane owns two in two columns. The warps of a block take neighbouring
// columns, and share the panel's tables. Before sm_80 it is slow, and only points plans use it.
template <class T, bool kFromRings, bool kAligned>
__global__ void __launch_bounds__(kWarp* kWarps, kFromRings ? 2 : 3) resample(const __grid_constant__ TransferJob job) {
  __shared__ Shared<T, kFromRings> shared;
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto place = static_cast<int32_t>(threadIdx.x % 4);
  const int32_t block_column = job.first_column + static_cast<int32_t>(blockIdx.y) * kWarps * kWarpColumns;
  const int32_t first_column = block_column + static_cast<int32_t>(threadIdx.y) * kWarpColumns;
  const Panel panel = job.matrix.panels[blockIdx.x];
  const bool reached = block_column < panel.columns;
  if (!reached && !job.write_zeros) return;

  const int32_t rounds = reached ? panel.sources / kPanelMultiple : 0;
  const int32_t parity = (job.orders.m(lesser(first_column + group, job.end_column - 1)) + job.spin) & 1;
  const RoundQueue<T, kFromRings, kAligned> queue(job, panel, rounds, first_column, shared);
  PairDouble sums[kTiles][kReals] = {};
#pragma unroll 1
  for (int32_t round = 0; round < rounds; ++round) {
    queue.begin(round);
    const int32_t stage = round % kStages;
    const auto source = [&](int32_t site) {
      auto& patch = shared.of_warp[threadIdx.y].sources[stage];
      return shared.factors[stage][parity][site] *
             PairDouble{patch.at(site, 0, group).template as<double>(), patch.at(site, 1, group).template as<double>()};
    };
    const PairDouble near = source(place);
    const PairDouble far = source(place + 4);
#pragma unroll
    for (int32_t tile = 0; tile < kTiles; ++tile) {
      const double2 a_near = shared.weights[stage][kWarp * tile + threadIdx.x];
      const double2 a_far = shared.weights[stage][kWarp * (kTiles + tile) + threadIdx.x];
      multiply_add_anywhere(sums[tile][0], a_near, a_far, near.first.re, far.first.re);
      multiply_add_anywhere(sums[tile][1], a_near, a_far, near.first.im, far.first.im);
      multiply_add_anywhere(sums[tile][2], a_near, a_far, near.second.re, far.second.re);
      multiply_add_anywhere(sums[tile][3], a_near, a_far, near.second.im, far.second.im);
    }
  }

#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) store_tile(job, sums[tile], 16 * tile, first_column, shared);
}

// Only rings can be a caller's array, which may be aligned just to its reals.
template <class T>
auto kernel_for(const TransferJob& job) {
  if (job.to_rings) return resample<T, false, true>;
  const bool aligned = reinterpret_cast<uintptr_t>(job.from.fields.array.data) % sizeof(Complex<T>) == 0;
  return aligned ? resample<T, true, true> : resample<T, true, false>;
}

template <class T>
cudaError_t load_for() {
  return load(resample<T, false, true>, resample<T, true, true>, resample<T, true, false>);
}

__global__ void probe() {}

}  // namespace

// The device's own version would not do: it may be running PTX that was compiled for an older one.
cudaError_t probe_for_mma(bool& has_mma) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  has_mma = attributes.ptxVersion >= 80;
  return status;
}

cudaError_t load_resample_kernels(Precision precision) {
  return precision == Precision::kFloat ? load_for<float>() : load_for<double>();
}

cudaError_t launch_resample(cudaStream_t stream, const TransferJob& job) {
  const dim3 grid(job.matrix.sinks.count / kGpuPanelSinks,
                  ceil_div(job.end_column - job.first_column, kWarps * kWarpColumns), job.fields);
  return launch(job.from.fields.array.is_float() ? kernel_for<float>(job) : kernel_for<double>(job), grid,
                dim3(kWarp, kWarps), 0, stream, job);
}

}  // namespace healfft::core
