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

template <class T, class Real, bool kFromRings>
struct Shared {
  union {
    Patch<T, kFromRings> sources[kStages];
    Patch<Real, true> results[2];
  } of_warp[kWarps];
  Two<Real> weights[kStages][kRoundWeights];
  Real factors[kStages][2][kPanelMultiple];  // by the parity of m + spin
  Site sites[2 * kStages][kPanelMultiple];
  Site sinks[kGpuPanelSinks];
  Real sink_factors[kGpuPanelSinks];

  // Of this warp, with its factor.
  __device__ __forceinline__ ComplexPair<Real> source(int32_t stage, int32_t site, int32_t column, int32_t parity) {
    auto& patch = of_warp[threadIdx.y].sources[stage];
    return factors[stage][parity][site] *
           ComplexPair<T>{patch.at(site, 0, column), patch.at(site, 1, column)}.template as<Real>();
  }
};

// Brings a block all that each round needs, kStages - 1 rounds early. The sites, which say where to find a round's
// sources, come earlier by as much again.
template <class T, class Real, bool kFromRings, bool kAligned>
class RoundQueue {
 public:
  __device__ __forceinline__ RoundQueue(const TransferJob& job, const Panel& panel, int32_t rounds,
                                        int32_t first_column, Shared<T, Real, kFromRings>& shared)
      : job_(job),
        shared_(shared),
        weights_(reinterpret_cast<const Two<Real>*>(job.matrix.weights.as<Real>() + panel.first_weight) + thread()),
        column_(first_column + Element(0, kFromRings).column),
        data_(job.from.fields[static_cast<int32_t>(blockIdx.z)].at<T>(job.from.offset(column_))),
        first_source_(panel.first_source),
        rounds_(rounds) {
    const int32_t first_sink = static_cast<int32_t>(blockIdx.x) * kGpuPanelSinks;
    static_assert(sizeof shared.sinks == sizeof(int4) * kWarp * kWarps);
    copy_async(reinterpret_cast<int4*>(shared.sinks) + thread(),
               reinterpret_cast<const int4*>(job.matrix.sinks.sites + first_sink) + thread());
    if (thread() < kGpuPanelSinks) {
      copy_async(shared.sink_factors + thread(),
                 job.matrix.sinks.factors_for<Real>(job.to.weighting, 0) + first_sink + thread());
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
    constexpr size_t kCopies = kPanelMultiple * sizeof(Site) / sizeof(int4);
    if (round >= rounds_ || threadIdx.y != 1 || threadIdx.x >= kCopies) return;
    const Site* sites = job_.matrix.sources.sites + first_source_ + round * kPanelMultiple;
    copy_async(reinterpret_cast<int4*>(shared_.sites[round % (2 * kStages)]) + threadIdx.x,
               reinterpret_cast<const int4*>(sites) + threadIdx.x);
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
                   job_.matrix.sources.factors_for<Real>(job_.from.weighting, parity) + first_source_ +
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
  Shared<T, Real, kFromRings>& shared_;
  const Two<Real>* weights_;
  int32_t column_;  // of the lane's first element
  const T* data_;
  int32_t first_source_;
  int32_t rounds_;
};

// Passes 16 sinks through two patches, so that they leave in whole cache lines.
template <class T, class Real, bool kFromRings>
__device__ __forceinline__ void store_tile(const TransferJob& job, const ComplexPair<Real> (&sums)[kReals],
                                           int32_t first_sink, int32_t first_column,
                                           Shared<T, Real, kFromRings>& shared) {
  Patch<Real, true>* patches = shared.of_warp[threadIdx.y].results;
  const uint32_t group = threadIdx.x / 4;
  const uint32_t column = 2 * (threadIdx.x % 4);
  __syncwarp();
#pragma unroll
  for (int32_t i = 0; i < 4; ++i) {
    const int32_t row = i / 2;
    const int32_t hemisphere = i % 2;
    const Complex<Real> re = row == 0 ? sums[2 * hemisphere].first : sums[2 * hemisphere].second;  // of two columns
    const Complex<Real> im = row == 0 ? sums[2 * hemisphere + 1].first : sums[2 * hemisphere + 1].second;
    Complex<Real>* slots = &patches[group / 4].at(2 * (group % 4) + row, hemisphere, column);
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
    job.store(out, Sink<Real>{shared.sinks[sink], shared.sink_factors[sink]}, element.hemisphere,
              first_column + element.column, patches[i / 4].at(element.site, element.hemisphere, element.column));
  }
}

// Adds a round on the tensor cores.
template <class T, class Real, bool kFromRings>
__device__ __forceinline__ void add_products(Shared<T, Real, kFromRings>& shared, int32_t stage, int32_t parity,
                                             ComplexPair<Real> (&sums)[kTiles][kReals]) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const ComplexPair<Real> near = shared.source(stage, lane % 4, lane / 4, parity);
  const ComplexPair<Real> far = shared.source(stage, lane % 4 + 4, lane / 4, parity);
#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) {
    const Two<Real> a_near = shared.weights[stage][kWarp * tile + lane];
    const Two<Real> a_far = shared.weights[stage][kWarp * (kTiles + tile) + lane];
    multiply_add(sums[tile][0], a_near, a_far, near.first.re, far.first.re);
    multiply_add(sums[tile][1], a_near, a_far, near.first.im, far.first.im);
    multiply_add(sums[tile][2], a_near, a_far, near.second.re, far.second.re);
    multiply_add(sums[tile][3], a_near, a_far, near.second.im, far.second.im);
  }
}

// The same on the vector units.
template <class T, class Real, bool kFromRings>
__device__ __forceinline__ void add_terms(Shared<T, Real, kFromRings>& shared, int32_t stage,
                                          const int32_t (&parities)[2], ComplexPair<Real> (&sums)[kTiles][kReals]) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
#pragma unroll 2
  for (int32_t site = 0; site < kPanelMultiple; ++site) {
    const ComplexPair<Real> left = shared.source(stage, site, lane % 4 * 2, parities[0]);
    const ComplexPair<Real> right = shared.source(stage, site, lane % 4 * 2 + 1, parities[1]);
    const Complex<Real> columns[kReals] = {{left.first.re, right.first.re},
                                           {left.first.im, right.first.im},
                                           {left.second.re, right.second.re},
                                           {left.second.im, right.second.im}};
#pragma unroll
    for (int32_t tile = 0; tile < kTiles; ++tile) {
      const Two<Real> weights = shared.weights[stage][kWarp * (site / 4 * kTiles + tile) + lane / 4 * 4 + site % 4];
#pragma unroll
      for (int32_t i = 0; i < kReals; ++i)
        sums[tile][i] = sums[tile][i] + ComplexPair<Real>{weights.x * columns[i], weights.y * columns[i]};
    }
  }
}

// sinks[sink][column] = sum over source of weights[source][sink] sources[source][column]
//
// A warp owns one panel's 64 sinks in 8 columns, and takes 8 sources a round. The four reals of a north-south pair go
// to four products. Of each product's 16 sinks, a lane owns two in two columns. The warps of a block take neighbouring
// columns, and share the panel's tables.
template <class T, class Real, bool kFromRings, bool kAligned, bool kTensor>
__global__ void __launch_bounds__(kWarp* kWarps, kIsSingle<Real> ? 4 : (kFromRings ? 2 : 3))
    resample(const __grid_constant__ TransferJob job) {
  __shared__ Shared<T, Real, kFromRings> shared;
  const auto group = static_cast<int32_t>(threadIdx.x / 4);
  const auto place = static_cast<int32_t>(threadIdx.x % 4);
  const int32_t block_column = job.first_column + static_cast<int32_t>(blockIdx.y) * kWarps * kWarpColumns;
  const int32_t first_column = block_column + static_cast<int32_t>(threadIdx.y) * kWarpColumns;
  const Panel panel = job.matrix.panels[blockIdx.x];
  const bool reached = block_column < panel.columns;
  if (!reached && !job.write_zeros) return;

  const int32_t rounds = reached ? panel.sources / kPanelMultiple : 0;
  const auto parity = [&](int32_t column) {
    return (job.orders.m(lesser(first_column + column, job.end_column - 1)) + job.spin) & 1;
  };
  const int32_t parities[] = {parity(kTensor ? group : 2 * place), parity(2 * place + 1)};
  const RoundQueue<T, Real, kFromRings, kAligned> queue(job, panel, rounds, first_column, shared);
  ComplexPair<Real> sums[kTiles][kReals] = {};
#pragma unroll 1
  for (int32_t round = 0; round < rounds; ++round) {
    queue.begin(round);
    if constexpr (kTensor) {
      add_products(shared, round % kStages, parities[0], sums);
    } else {
      add_terms(shared, round % kStages, parities, sums);
    }
  }
#pragma unroll
  for (int32_t tile = 0; tile < kTiles; ++tile) store_tile(job, sums[tile], 16 * tile, first_column, shared);
}

// Only rings can be a caller's array, which may be aligned just to its reals.
template <class T, class Real>
auto kernel_for(bool tensor_cores, bool to_rings, bool aligned) {
  if (!tensor_cores) return to_rings ? resample<T, Real, false, true, false> : resample<T, Real, true, false, false>;
  if (to_rings) return resample<T, Real, false, true, true>;
  return aligned ? resample<T, Real, true, true, true> : resample<T, Real, true, false, true>;
}

auto kernel_for(const ResampleKind& kind, bool to_rings, bool aligned) {
  if (kind.arithmetic == Precision::kFloat) return kernel_for<float, float>(kind.tensor_cores, to_rings, aligned);
  if (kind.precision == Precision::kFloat) return kernel_for<float, double>(kind.tensor_cores, to_rings, aligned);
  return kernel_for<double, double>(kind.tensor_cores, to_rings, aligned);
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

cudaError_t load_resample_kernels(const ResampleKind& kind) {
  return load(kernel_for(kind, true, true), kernel_for(kind, false, true), kernel_for(kind, false, false));
}

cudaError_t launch_resample(cudaStream_t stream, const ResampleKind& kind, const TransferJob& job) {
  const dim3 grid(job.matrix.sinks.count / kGpuPanelSinks,
                  ceil_div(job.end_column - job.first_column, kWarps * kWarpColumns), job.fields);
  const bool aligned = reinterpret_cast<uintptr_t>(job.from.fields.array.data) % (2 * real_bytes(kind.precision)) == 0;
  return launch(kernel_for(kind, job.to_rings, aligned), grid, dim3(kWarp, kWarps), 0, stream, job);
}

}  // namespace healfft::core
