// The transpose of step 3 of a sum in blocks.
#include "kernels/base/mma.cuh"
#include "kernels/legendre/blocks.hpp"
#include "kernels/legendre/row_sums.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kResidentWarps = 12;
constexpr int32_t kCrew = kBlockTracks;  // warps of a CUDA block; each loads one track
constexpr int32_t kStagePatches = 4;
constexpr int32_t kStage = kStagePatches * kPatchNodes;
constexpr int32_t kRuns = 3;  // of 8 samples
constexpr int32_t kSlots = 8 * kRuns;

// Predicated, where the compiler would branch and so copy all the sums.
__device__ __forceinline__ void store_if(bool condition, double2* to, double2 value) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p st.global.v2.f64 [%1], {%2, %3}; }" ::"r"(int32_t{condition}),
               "l"(to), "d"(value.x), "d"(value.y));
}

// The sums of kSlots consecutive samples, for A and for B. Sample s has slot s % kSlots, so no sum ever moves.
// A lane loads the weights of one slot of each run, and has the sums of two: both parities of one real.
class SampleRing {
 public:
  __device__ __forceinline__ SampleRing(double2* even, int32_t points) : even_(even), odd_(even + 2 * points) {}

  // Of a ring that begins at `lowest`, if its slot had that sample before the ring moved by at most kSlots.
  static __device__ __forceinline__ int32_t sample_in(int32_t earlier, int32_t lowest) {
    return earlier < lowest ? earlier + kSlots : earlier;
  }

  // Stores the samples below `lowest`, and frees their slots.
  __device__ __forceinline__ void advance_to(int32_t lowest) {
#pragma unroll
    for (int32_t run = 0; run < kRuns; ++run) {
      const int32_t sample = samples_[run];
      samples_[run] = sample_in(sample, lowest);
      if (!__any_sync(kWholeWarp, sample < lowest)) continue;
      const bool leaves = sample < lowest;
      PairDouble(&own)[2] = sums[run];
      store_if(leaves, even_ + 2 * sample, {own[0].first.re, own[1].first.re});
      store_if(leaves, even_ + 2 * sample + 2, {own[0].first.im, own[1].first.im});
      store_if(leaves, odd_ + 2 * sample, {own[0].second.re, own[1].second.re});
      store_if(leaves, odd_ + 2 * sample + 2, {own[0].second.im, own[1].second.im});
#pragma unroll
      for (PairDouble& sum : own) sum = leaves ? PairDouble{} : sum;
    }
  }

  PairDouble sums[kRuns][2] = {};

 private:
  double2* even_;
  double2* odd_;
  // The first of a lane's two. The ring begins at an even sample, so they leave together.
  int32_t samples_[kRuns] = {static_cast<int32_t>(2 * (threadIdx.x % 4)), samples_[0] + 8, samples_[0] + 16};
};

// A lane's entries of the products' right-hand sides: two nodes of each eight, for one slot of each run.
using Weights = double2[kPatchNodes / 8][kRuns];

// For the samples from `first` on.
__device__ __forceinline__ void load_weights(const double* table, const Patch& patch, int32_t first,
                                             const int32_t (&samples)[kRuns], Weights& weights) {
  const auto* origin =
      reinterpret_cast<const double2*>(table + patch.weight_index(-patch.first_sample, 2 * (threadIdx.x % 4)));
#pragma unroll
  for (int32_t run = 0; run < kRuns; ++run) {
    const bool counts = samples[run] >= first && samples[run] < patch.first_sample + patch.samples;
    const double2* from = origin + 2 * samples[run];
#pragma unroll
    for (int32_t i = 0; i < kPatchNodes / 8; ++i, from += 4 * patch.pitch())
      weights[i][run] = counts ? *from : double2{};
  }
}

__device__ __forceinline__ void add_patch(const Weights& weights, const RowSums* sums,
                                          const StartState<double>* anchors, SampleRing& ring) {
  const auto node = static_cast<int32_t>(2 * (threadIdx.x % 4));
#pragma unroll
  for (int32_t i = 0; i < kPatchNodes / 8; ++i) {
    const double2 near = sums[8 * i + node][threadIdx.x / 4];
    const double2 far = sums[8 * i + node + 1][threadIdx.x / 4];
    const StartState<double> near_anchor = anchors[8 * i + node];
    const StartState<double> far_anchor = anchors[8 * i + node + 1];
#pragma unroll
    for (int32_t polynomial = 0; polynomial < 2; ++polynomial) {
      const double near_factor = polynomial == 0 ? near_anchor.before : near_anchor.value;
      const double far_factor = polynomial == 0 ? far_anchor.before : far_anchor.value;
#pragma unroll
      for (int32_t run = 0; run < kRuns; ++run) {
        multiply_add(ring.sums[run][polynomial], {near_factor * near.x, near_factor * near.y},
                     {far_factor * far.x, far_factor * far.y}, weights[i][run].x, weights[i][run].y);
      }
    }
  }
}

struct Shared {
  RowSums sums[kStage];
  StartState<double> anchors[kCrew][kStage];
  Patch patches[kCrew][kStagePatches];
};

// Replaces the stage in shared memory, once all warps are done with it, and prefetches the next.
template <class T>
__device__ __forceinline__ void load_stage(const GpuBlockJob& job, const StepBlock& block,
                                           const NodeValues<T, double>& values, int32_t first_node, int32_t patches,
                                           Shared& shared) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto own = static_cast<int32_t>(threadIdx.y);
  const StartState<double>* anchors = job.tables.anchors + (block.first_anchor + first_node);
  __syncwarp();  // no lane still reads the warp's own anchors
  if (lane < patches)
    copy_async(&shared.patches[own][lane], job.tables.patches + block.first_patch + first_node / kPatchNodes + lane);
#pragma unroll
  for (int32_t i = 0; i < kStagePatches; ++i) {
    if (i < patches) copy_async(&shared.anchors[own][i * kWarp + lane], anchors + i * kWarp + lane);
  }
  end_copy_group();
  if (8 * lane < lesser(kStage, block.end_inner - first_node - kStage)) prefetch_line(anchors + kStage + 8 * lane);
  prefetch_line(values.address(first_node + kStage + kStagePatches * lane));

  ComplexPair<T> loaded[kStagePatches];
  NodeFactors<double> factors[kStagePatches];
#pragma unroll
  for (int32_t i = 0; i < kStagePatches; ++i) {
    loaded[i] = values.load(first_node + i * kWarp + lane);
    factors[i] = NodeFactors<double>::at(job.series, first_node + i * kWarp + lane);
  }
  __syncthreads();
#pragma unroll
  for (int32_t i = 0; i < kStagePatches; ++i)
    set_track(shared.sums[i * kWarp + lane], own, values.sums_of(first_node + i * kWarp + lane, loaded[i], factors[i]));
  await_copy_groups<0>();
  __syncthreads();
}

// samples[sample][column] = sum over inner nodes of anchor[node] weight[node][sample] sums[node][column]
//
// A warp owns one block of steps for one group of tracks, and sweeps its nodes a patch at a time, so each sample has
// one writer. A CUDA block has kCrew blocks of one series, which share its nodes' sums, kStage nodes at a time.
template <class T>
__global__ void __launch_bounds__(kWarp* kCrew, kResidentWarps / kCrew)
    spread(const __grid_constant__ GpuBlockJob job) {
  auto& shared = static_shared_memory<Shared>();
  const BlockTables& tables = job.tables;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto own = static_cast<int32_t>(threadIdx.y);
  const auto group = static_cast<int32_t>(blockIdx.y);
  const int32_t crews = ceil_div(job.most_blocks, kCrew);
  const auto series = static_cast<int32_t>(blockIdx.x / crews);
  const auto crew = static_cast<int32_t>(blockIdx.x % crews);
  const int32_t longest = tables.first_block[job.series.first_series + series] + crew * kCrew;
  const int32_t end_block = tables.first_block[job.series.first_series + series + 1];
  const SeriesWarp<kBlockTracks> warp(job.series, series, 0, group);
  if (longest >= end_block || warp.tracks <= 0) return;
  const int32_t end_node = tables.blocks[longest].end_inner;
  const StepBlock block = longest + own < end_block ? tables.blocks[longest + own] : StepBlock{};
  const int32_t end_inner = same_in_warp(block.end_inner);
  const NodeValues<T, double> values = warp.template values<T, double>(job.series, own);

  SampleRing ring(&job.samples.plane(group, longest + own, 2 * (lane / 8))->reals[lane / 4 % 2], job.samples.points);
  int32_t samples[kRuns] = {lane / 4, lane / 4 + 8, lane / 4 + 16};
  int32_t lowest = 0;
#pragma unroll 1
  for (int32_t first_node = tables.first_inner; first_node < end_node; first_node += kStage) {
    const int32_t patches = lesser(kStage, end_inner - first_node) / kPatchNodes;
    load_stage(job, block, values, first_node, patches, shared);

    // A wide patch takes several rounds. The ring stops short of the samples that the next patch begins with.
    int32_t done = 0;
#pragma unroll 1
    for (int32_t i = 0; i < patches;) {
      const Patch patch = shared.patches[own][i];
      const int32_t end = patch.first_sample + patch.samples;
      lowest = greater(greater<int32_t>(lowest, patch.first_sample), lesser(done, end - kSlots));
#pragma unroll
      for (int32_t& sample : samples) sample = SampleRing::sample_in(sample, lowest);
      Weights weights;
      load_weights(tables.weights, patch, done, samples, weights);
      __syncwarp();  // keeps all the loads up here
      ring.advance_to(lowest);
      add_patch(weights, shared.sums + i * kPatchNodes, shared.anchors[own] + i * kPatchNodes, ring);
      const bool is_whole = __all_sync(kWholeWarp, lowest + kSlots >= end);
      done = is_whole ? 0 : lowest + kSlots;
      i += is_whole ? 1 : 0;
    }
  }
  if (end_inner > 0) ring.advance_to(job.samples.points);
}

}  // namespace

cudaError_t load_block_spread() { return load(spread<float>, spread<double>); }

cudaError_t launch_block_spread(cudaStream_t stream, const GpuBlockJob& job) {
  const dim3 grid(job.series.series_count * ceil_div(job.most_blocks, kCrew), job.groups());
  return launch(job.series.values.array.is_float() ? spread<float> : spread<double>, grid, dim3(kWarp, kCrew), 0,
                stream, job);
}

}  // namespace healfft::core
