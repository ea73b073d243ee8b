// What every series kernel shares: a warp's place in the job, and its run of the recurrence.
#pragma once

#include "kernels/base/async_copy.cuh"
#include "kernels/legendre/series.hpp"
#include "kernels/portable/legendre/blocks.hpp"
#include "kernels/portable/legendre/node_values.hpp"

namespace healfft::core {

// Long series start first. Shares of one series are neighbours in the grid, and so read the same tables, unless
// kShareMajor puts all the polar tiles last, where their short runs even out the end of the launch.
template <int32_t kTracks, bool kShareMajor = false>
struct SeriesWarp {
  int32_t index;  // of the series in the job
  Series series;
  int32_t share;
  int32_t shares;
  int32_t first_track;
  int32_t tracks;  // not positive if a series with few members leaves this group with none

  __device__ __forceinline__ explicit SeriesWarp(const SeriesJob& job,
                                                 int32_t block = static_cast<int32_t>(blockIdx.x)) {
    const int32_t groups = ceil_div(job.coefficients.tracks, kTracks);
    shares = static_cast<int32_t>(gridDim.x) / (groups * job.series_count);

    const int32_t per_share = groups * job.series_count;
    share = kShareMajor ? block / per_share : block % shares;
    const int32_t rest = kShareMajor ? block % per_share : block / shares;
    index = rest / groups;
    series = job.recurrence.series[job.first_series + index];
    first_track = rest % groups * kTracks;
    tracks = lesser(kTracks, job.fields * series.members - first_track);
  }

  // For a kernel with a grid of its own.
  __device__ __forceinline__ SeriesWarp(const SeriesJob& job, int32_t series_index, int32_t tile, int32_t group)
      : index(series_index),
        series(job.recurrence.series[job.first_series + index]),
        share(tile),
        shares(1),
        first_track(group * kTracks),
        tracks(lesser(kTracks, job.fields * series.members - first_track)) {}

  // The last group may be short. It repeats its last track, and stores nothing for the repeats.
  __device__ __forceinline__ int32_t track(int32_t i) const { return first_track + lesser(i, tracks - 1); }
  template <class T, class Real>
  __device__ __forceinline__ NodeValues<T, Real> values(const SeriesJob& job, int32_t i) const {
    return {job, index, series, track(i)};
  }
};

// Keeps the compiler from hoisting the setup of a tile out of its loop, into registers that the hot loop needs.
__device__ __forceinline__ int32_t opaque_block() {
  auto block = static_cast<int32_t>(blockIdx.x);
  asm volatile("" : "+r"(block));
  return block;
}

// Negates in the equatorial form, which is 0, on the integer units.
__device__ __forceinline__ double signed_by_form(double x, int32_t form) {
  return __hiloint2double(__double2hiint(x) ^ (form == 0 ? INT32_MIN : 0), __double2loint(x));
}

// take_step() with no multiplication by the sign.
template <bool kStiff>
__device__ __forceinline__ void take_lane_step(double slope, double intercept, double t, int32_t form, double& before,
                                               double& value) {
  if constexpr (kStiff) {
    before = fma(fma(slope, t, intercept - signed_by_form(2, form)), value, signed_by_form(before, form));
    value = before + signed_by_form(value, form);
  } else {
    take_step<false>(slope, intercept, t, 0, before, value);
  }
}

// Tiles of up to this many nodes agree on where to run on differences, so the choice of kernel changes no recurrence.
constexpr int32_t kStiffBlock = 128;

// A tile of 32 kNodes nodes; a lane has kNodes consecutive ones, so they are all of one form.
template <class Real, int32_t kNodes>
class WarpRecurrence {
 public:
  static_assert(kNodeGroup % kNodes == 0 && 2 * kChunkSteps == kWarp);
  static constexpr int32_t kTileNodes = kWarp * kNodes;

  struct Shared {
    Two<Real> factors[2][kChunkSteps][2];  // [chunk % 2][step][form]: slope and intercept
    StartState<Real> pending[kNodes][kWarp];
    uint16_t start[kNodes][kWarp];
  };

  struct Factors {
    Real slope;
    Real intercept;
    int32_t step;  // in the chunk; a constant once loops are unrolled
  };

  Real value[kNodes];  // p[k]

  __device__ __forceinline__ WarpRecurrence(const Recurrence& recurrence, const Series& series, int32_t tile,
                                            Shared& shared)
      : shared_(shared), chunks_(series.chunks) {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const int32_t first_node = tile * kTileNodes + lane * kNodes;
    const RecurrenceReals<Real>& reals = recurrence.reals<Real>();
    sign_ = recurrence.alternates_at(first_node) ? -1 : 1;
    form_ = first_node >= recurrence.first_polar_node ? 1 : 0;
    // Else the compiler chooses between two addresses for each step's factors.
    if constexpr (kIsSingle<Real>) form_ = __shfl_sync(kWholeWarp, form_, lane);
    first_chunk_ = chunks_;
    int32_t start[kNodes];
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) {
      const bool present = first_node + i < series.nodes;
      t_[i] = present ? reals.nodes[first_node + i].t : 0;
      start[i] = present ? recurrence.start_chunk[series.first_state + first_node + i] : kNeverStarts;
      if (present) shared.pending[i][lane] = reals.start_state[series.first_state + first_node + i];
      before_[i] = value[i] = unsigned_[i] = 0;
    }
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) {
      shared.start[i][lane] = static_cast<uint16_t>(start[i]);
      first_chunk_ = lesser(first_chunk_, start[i]);
      if (start[i] != kNeverStarts) last_start_ = greater(last_start_, start[i]);
    }
    for (int32_t distance = kWarp / 2; distance > 0; distance /= 2) {
      first_chunk_ = lesser(first_chunk_, __shfl_xor_sync(kWholeWarp, first_chunk_, distance));
      last_start_ = greater(last_start_, __shfl_xor_sync(kWholeWarp, last_start_, distance));
    }
    const int32_t first_in_block = tile * kTileNodes / kStiffBlock * kStiffBlock;
    stiff_ = recurrence.has_stiff_node(series, first_in_block, first_in_block + greater(kTileNodes, kStiffBlock));
    find_factors(reals, series);
  }

  // Coarse rows, from the start of their block, which is all of `series`.
  __device__ __forceinline__ WarpRecurrence(const Recurrence& recurrence, const Series& series,
                                            const BlockTables& tables, const RowTile& rows, Shared& shared)
      : shared_(shared), chunks_(series.chunks), first_chunk_(0), last_start_(-1), stiff_(false) {
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) {
      const auto row = static_cast<int32_t>(threadIdx.x * kNodes + i);
      const StartState<Real> state = tables.states[rows.first_row + row];
      t_[i] = tables.t[rows.first_t + row - i];  // both rows of a point have the same
      before_[i] = state.before;
      value[i] = state.value;
    }
    form_ = t_[0] < 0 ? 1 : 0;
    find_factors(recurrence.reals<Real>(), series);
  }

  // The number of chunks, if no node ever starts.
  __device__ __forceinline__ int32_t first_chunk() const { return first_chunk_; }
  __device__ __forceinline__ int32_t end_chunk() const { return chunks_; }

  // Makes it start at an earlier chunk, with zeros.
  __device__ __forceinline__ void rewind(int32_t chunk) {
    if (chunk == first_chunk_) return;
    end_copy_group();
    await_copy_groups<0>();
    first_chunk_ = chunk;
    fetch(chunk);
  }

  // Chunks come in order. This synchronises the warp, waits for its copies, and starts those of the next chunk's
  // factors. A kernel may add copies of its own to them. One chunk past the last is allowed, and gives junk.
  __device__ __forceinline__ void begin(int32_t chunk) {
    end_copy_group();
    await_copy_groups<0>();
    __syncwarp();
    factors_ = &shared_.factors[chunk % 2][0][form_];
    fetch(chunk + 1);
    if (chunk > last_start_) return;
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) {
      if (shared_.start[i][threadIdx.x] != chunk) continue;
      const StartState<Real> state = shared_.pending[i][threadIdx.x];
      before_[i] = state.before;
      value[i] = unsigned_[i] = state.value;
      if constexpr (!kIsSingle<Real>) {
        if (stiff_) before_[i] = state.value - signed_by_form(state.before, form_);
      }
    }
  }

  // `step` counts within the chunk. Loading is apart from advancing, so that it can come before a kernel's stores.
  __device__ __forceinline__ Factors factors_of(int32_t step) const {
    const Two<Real> loaded = factors_[2 * step];
    return {loaded.x, loaded.y, step};
  }

  // Calls steps(advance). advance(factors, first, end) takes those of a lane's nodes through one step, in the way that
  // suits the tile.
  template <class Steps>
  __device__ __forceinline__ void run(Steps steps) {
    if constexpr (kIsSingle<Real>) {
      steps([&](Factors factors, int32_t first = 0, int32_t end = kNodes) { advance_single(factors, first, end); });
    } else if (stiff_) {
      steps(
          [&](Factors factors, int32_t first = 0, int32_t end = kNodes) { advance_double<true>(factors, first, end); });
    } else {
      steps([&](Factors factors, int32_t first = 0, int32_t end = kNodes) {
        advance_double<false>(factors, first, end);
      });
    }
  }

 private:
  template <bool kStiff>
  __device__ __forceinline__ void advance_double(Factors factors, int32_t first, int32_t end) {
#pragma unroll
    for (int32_t i = first; i < end; ++i)
      take_lane_step<kStiff>(factors.slope, factors.intercept, t_[i], form_, before_[i], value[i]);
  }

  __device__ __forceinline__ void advance_single(Factors factors, int32_t first, int32_t end) {
#pragma unroll
    for (int32_t i = first; i < end; ++i) {
      before_[i] = fma(fma(factors.slope, t_[i], factors.intercept), unsigned_[i], before_[i]);
      unsigned_[i] += before_[i];
      value[i] = factors.step % 2 == 0 ? sign_ * unsigned_[i] : unsigned_[i];
    }
  }

  __device__ __forceinline__ void find_factors(const RecurrenceReals<Real>& reals, const Series& series) {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    slope_ = reals.slope + series.first_step + lane / 2;
    intercept_ = (lane % 2 == 0 ? reals.intercept : reals.polar_intercept) + series.first_step + lane / 2;
    fetch(first_chunk_);
  }

  __device__ __forceinline__ void fetch(int32_t chunk) {
    if (chunk >= chunks_) return;
    Two<Real>& factors = shared_.factors[chunk % 2][threadIdx.x / 2][threadIdx.x % 2];
    copy_async(&factors.x, slope_ + chunk * kChunkSteps);
    copy_async(&factors.y, intercept_ + chunk * kChunkSteps);
  }

  Shared& shared_;
  const Real* slope_;
  const Real* intercept_;
  const Two<Real>* factors_ = nullptr;
  Real t_[kNodes];
  Real before_[kNodes];  // p[k-1], or d[k] in a stiff tile

  Real unsigned_[kNodes];  // q[k], in single arithmetic
  Real sign_;
  int32_t form_;
  int32_t chunks_;
  int32_t first_chunk_;
  int32_t last_start_ = 0;
  bool stiff_;
};

// Brings each chunk of a group's coefficients to shared memory during the chunk before.
template <class Real, int32_t kTracks>
class CoefficientQueue {
 public:
  using Shared = Complex<Real>[2][kTracks][kWarp];  // [chunk % 2][track][2 step + parity]

  template <class Warp>
  __device__ __forceinline__ CoefficientQueue(const SeriesJob& job, const Warp& warp, Shared& shared)
      : shared_(shared),
        first_(reinterpret_cast<const Complex<Real>*>(job.coefficients.of<Real>(warp.series, warp.first_track)) +
               threadIdx.x),
        track_stride_(2 * job.coefficients.steps),
        tracks_(warp.tracks),
        chunks_(warp.series.chunks) {}

  // WarpRecurrence::begin(chunk) waits for it.
  __device__ __forceinline__ void fetch(int32_t chunk) const {
    if (chunk >= chunks_) return;
    const Complex<Real>* from = first_ + chunk * kWarp;
#pragma unroll
    for (int32_t t = 0; t < kTracks; ++t) {
      copy_async(&shared_[chunk % 2][t][threadIdx.x], from);
      if (t + 1 < tracks_) from += track_stride_;
    }
  }

 private:
  Shared& shared_;
  const Complex<Real>* first_;
  int64_t track_stride_;
  int32_t tracks_;
  int32_t chunks_;
};

// Calls take(t, i, sums) for the group's track first_track + t, t < kTracks, at each node first_node + i kStride. All
// loads come first.
template <class Real, int32_t kNodes, int32_t kStride, int32_t kTracks, class Warp, class Take>
__device__ __forceinline__ void load_sums(const SeriesJob& job, const Warp& warp, int32_t first_track,
                                          int32_t first_node, Take take) {
  with_stored_type<Real>(job.values.array, [&]<class T>(T /*zero*/) {
    NodeFactors<Real> factors[kNodes];
    ComplexPair<T> loaded[kTracks][kNodes];
#pragma unroll
    for (int32_t i = 0; i < kNodes; ++i) factors[i] = NodeFactors<Real>::at(job, first_node + i * kStride);
#pragma unroll
    for (int32_t t = 0; t < kTracks; ++t) {
      const auto in = warp.template values<T, Real>(job, first_track + t);
#pragma unroll
      for (int32_t i = 0; i < kNodes; ++i) loaded[t][i] = in.load(first_node + i * kStride);
    }
#pragma unroll
    for (int32_t t = 0; t < kTracks; ++t) {
      const auto in = warp.template values<T, Real>(job, first_track + t);
#pragma unroll
      for (int32_t i = 0; i < kNodes; ++i) take(t, i, in.sums_of(first_node + i * kStride, loaded[t][i], factors[i]));
    }
  });
}

// A projection's first tile writes its part and the others add to it. This clears what the first one skips.
template <class Real, int32_t kTracks>
__device__ __forceinline__ void clear_chunks(const SeriesJob& job, const SeriesWarp<kTracks>& warp, int32_t chunks) {
  for (auto track = static_cast<int32_t>(threadIdx.y); track < warp.tracks; track += static_cast<int32_t>(blockDim.y)) {
    auto* out = reinterpret_cast<Complex<Real>*>(job.coefficients.of<Real>(warp.series, warp.track(track), warp.share));
    for (int32_t chunk = 0; chunk < chunks; ++chunk) out[chunk * kWarp + threadIdx.x] = {};
  }
}

}  // namespace healfft::core
