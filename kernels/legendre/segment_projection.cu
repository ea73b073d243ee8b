// The transpose of step 1 of a sum in blocks, together with that of its direct part.
#include <new>

#include "kernels/base/mma.cuh"
#include "kernels/legendre/blocks.hpp"
#include "kernels/legendre/row_sums.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kResidentWarps = 8;
constexpr int32_t kRunSteps = 8;  // of a product
constexpr int32_t kRuns = kSegmentSteps / kRunSteps;
constexpr int32_t kTileProducts = kBlockTile / 8;

struct Shared {
  double2 factors[kSegmentSteps][2];  // [step][form]: slope and intercept
  union {
    RowSums rows[kBlockTile];
    double2 staged[kChunkSteps][kWarp + 4];  // a lane's two rows; padded against bank conflicts
  };
  // What would spill from the registers:
  Segment segment;
  const BlockValues::Element* coarse;
  PairDouble* outs[kBlockTracks];
  alignas(16) std::byte tracks[kBlockTracks][sizeof(NodeValues<double, double>)];
  // The next tile:
  double2 values[kTileProducts][2][kWarp];
  NodeFactors<double> node_factors[kBlockTile];
  StartState<double> states[2][2][kWarp];  // [tile % 2][row of a lane]
  double2 t[kWarp];
  alignas(16) uint8_t starts[kBlockTile];
};

// A lane's entries of the products' left-hand sides: the even and odd sums of one real, at two rows of each eight.
struct TileValues {
  double2 near[kTileProducts];
  double2 far[kTileProducts];
};

// NodeFactors::at(), by asynchronous copies.
__device__ __forceinline__ void copy_node_factors(const SeriesJob& job, int32_t node, NodeFactors<double>& to) {
  node = lesser(node, job.recurrence.node_count - 1);
  const auto* from = reinterpret_cast<const double2*>(job.recurrence.doubles.nodes + node);
  copy_async(reinterpret_cast<double2*>(&to.node), from);
  copy_async(reinterpret_cast<double2*>(&to.node) + 1, from + 1);
  if (job.weights.data == nullptr) {
    to.weight = 1;
  } else {
    copy_async(&to.weight, job.weights.as<double>() + node);
  }
}

// Brings a tile to shared memory while the one before it runs.
template <class T>
class TileQueue {
  using Values = NodeValues<T, double>;

 public:
  __device__ __forceinline__ TileQueue(const GpuBlockJob& job, const SeriesWarp<kBlockTracks>& warp, Shared& shared)
      : job_(job), shared_(shared) {
    if (threadIdx.x < kBlockTracks)
      new (shared.tracks[threadIdx.x]) Values(warp.values<T, double>(job.series, threadIdx.x));
    __syncwarp();
  }

  __device__ __forceinline__ void fetch(const RowTile& tile, int32_t turn) const {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const BlockTables& tables = job_.tables;
    copy_async(&shared_.t[lane], tables.t + tile.first_t + 2 * lane);
    if (lane < kBlockTile / sizeof(uint4))
      copy_async(reinterpret_cast<uint4*>(shared_.starts) + lane,
                 tables.starts + tile.first_row + lane * sizeof(uint4));
#pragma unroll
    for (int32_t i = 0; i < 2; ++i)
      copy_async(&shared_.states[turn][i][lane], tables.states + tile.first_row + 2 * lane + i);
    if (tile.is_coarse) {
      fetch_points(tile.first / 2);
    } else {
      fetch_nodes(tile.first);
    }
  }

  // Each lane converts what it has fetched, and then loads its entries of the products.
  __device__ __forceinline__ void take(const RowTile& tile, TileValues& taken) const {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const int32_t first_row = 2 * (lane % 4);
    if (tile.is_coarse) {
#pragma unroll
      for (int32_t i = 0; i < kTileProducts; ++i) {
        const double2 even = shared_.values[i][0][lane];
        const double2 odd = shared_.values[i][1][lane];
        shared_.rows[8 * i + first_row][lane / 4] = {even.x, odd.x};
        shared_.rows[8 * i + first_row + 1][lane / 4] = {even.y, odd.y};
      }
    } else {
      const Values values = own_track();
      ComplexPair<double> sums[kTileProducts];
#pragma unroll
      for (int32_t i = 0; i < kTileProducts; ++i) {
        const double2 loaded[2] = {shared_.values[i][0][lane], shared_.values[i][1][lane]};
        ComplexPair<T> stored;
        memcpy(&stored, loaded, sizeof stored);
        sums[i] = values.sums_of(tile.first + own_row(i), stored, shared_.node_factors[own_row(i)]);
      }
#pragma unroll
      for (int32_t i = 0; i < kTileProducts; ++i) set_track(shared_.rows[own_row(i)], lane / 8, sums[i]);
    }
    __syncwarp();
#pragma unroll
    for (int32_t i = 0; i < kTileProducts; ++i) {
      taken.near[i] = shared_.rows[8 * i + first_row][lane / 4];
      taken.far[i] = shared_.rows[8 * i + first_row + 1][lane / 4];
    }
  }

 private:
  __device__ __forceinline__ Values own_track() const {
    return *reinterpret_cast<const Values*>(shared_.tracks[threadIdx.x / 8]);
  }
  static __device__ __forceinline__ int32_t own_row(int32_t i) { return static_cast<int32_t>(8 * i + threadIdx.x % 8); }

  __device__ __forceinline__ void fetch_points(int32_t first_point) const {
    const auto lane = static_cast<int32_t>(threadIdx.x);
#pragma unroll
    for (int32_t parity = 0; parity < 2; ++parity) {
      const auto* plane = shared_.coarse + (2 * (lane / 8) + parity) * job_.coarse.points + first_point + lane % 4;
#pragma unroll
      for (int32_t i = 0; i < kTileProducts; ++i)
        copy_async(&shared_.values[i][parity][lane], &plane[4 * i].reals[lane / 4 % 2]);
    }
  }

  __device__ __forceinline__ void fetch_nodes(int32_t first_node) const {
    const Values values = own_track();
    const auto lane = static_cast<int32_t>(threadIdx.x);
#pragma unroll
    for (int32_t i = 0; i < kTileProducts; ++i) {
      const auto* from = reinterpret_cast<const double2*>(values.address(first_node + own_row(i)));
#pragma unroll
      for (int32_t part = 0; part < sizeof(ComplexPair<T>) / sizeof(double2); ++part)
        copy_async(&shared_.values[i][part][lane], from + part);
    }
#pragma unroll
    for (int32_t i = 0; i < kBlockTile; i += kWarp)
      copy_node_factors(job_.series, first_node + i + lane, shared_.node_factors[i + lane]);
  }

  const GpuBlockJob& job_;
  Shared& shared_;
};

// The recurrence at a lane's two rows.
struct LaneRows {
  double t[2];
  int32_t starts[2];
  const StartState<double>* states;
  int32_t form = t[0] < 0 ? 1 : 0;
  double before[2] = {};
  double value[2] = {};

  __device__ __forceinline__ void begin(int32_t chunk) {
#pragma unroll
    for (int32_t i = 0; i < 2; ++i) {
      if (starts[i] != chunk) continue;
      before[i] = states[i * kWarp].before;
      value[i] = states[i * kWarp].value;
    }
  }

  template <bool kStiff>
  __device__ __forceinline__ void stage(int32_t chunk, Shared& shared) {
    constexpr int32_t kAhead = 4;  // steps by which the factors' loads lead, since the compiler moves none past a store
    const double2* from = &shared.factors[chunk * kChunkSteps][form];
    double2 factors[kAhead];
#pragma unroll
    for (int32_t i = 0; i < kAhead; ++i) factors[i] = from[2 * i];
#pragma unroll
    for (int32_t step = 0; step < kChunkSteps; ++step) {
      const double2 own = factors[step % kAhead];
      if (step + kAhead < kChunkSteps) factors[step % kAhead] = from[2 * (step + kAhead)];
      shared.staged[step][threadIdx.x] = {value[0], value[1]};
#pragma unroll
      for (int32_t i = 0; i < 2; ++i) take_lane_step<kStiff>(own.x, own.y, t[i], form, before[i], value[i]);
    }
  }
};

// Registers cannot be indexed, so each chunk has its own copy of the products. Unrolling the recurrence too would
// overflow the instruction cache.
template <int32_t kFirst = 0, int32_t kEnd = kSegmentChunks>
__device__ __forceinline__ void multiply_chunk(int32_t chunk, const TileValues& values, const Shared& shared,
                                               PairDouble (&sums)[kRuns]) {
  if constexpr (kFirst + 1 < kEnd) {
    constexpr int32_t kMiddle = (kFirst + kEnd) / 2;
    if (chunk < kMiddle) {
      multiply_chunk<kFirst, kMiddle>(chunk, values, shared, sums);
    } else {
      multiply_chunk<kMiddle, kEnd>(chunk, values, shared, sums);
    }
  } else {
#pragma unroll
    for (int32_t i = 0; i < 2 * kTileProducts; ++i) {
      const double2 right = shared.staged[i % 2 * kRunSteps + threadIdx.x / 4][i / 2 * 4 + threadIdx.x % 4];
      multiply_add(sums[2 * kFirst + i % 2], values.near[i / 2], values.far[i / 2], right.x, right.y);
    }
  }
}

// coefficients[step][column] = sum over a segment's rows of p[row][step] values[row][column]
//
// A CUDA block is one warp, and owns one segment for one group of tracks. It keeps all of those sums in registers, and
// goes through the rows a tile at a time. A lane owns the recurrence of two rows.
template <class T>
__global__ void __launch_bounds__(kWarp, kResidentWarps) project_segment(const __grid_constant__ GpuBlockJob job) {
  static_assert(kChunkSteps == 2 * kRunSteps);
  auto& shared = static_shared_memory<Shared>();
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const BlockTables& tables = job.tables;
  const Segment segment = tables.segments[job.segment_order[blockIdx.x / job.groups()]];
  const SeriesWarp<kBlockTracks> warp(job.series, segment.series - job.series.first_series, 0,
                                      blockIdx.x % job.groups());
  if (warp.tracks <= 0) return;

  const RecurrenceReals<double>& reals = job.series.recurrence.doubles;
  const int32_t first_step = segment.first_chunk * kChunkSteps;
#pragma unroll
  for (int32_t step = lane / 2; step < lane / 2 + kSegmentSteps; step += kWarp / 2) {
    const int64_t at = warp.series.first_step + greater(first_step + step, 0);
    copy_async(&shared.factors[step][lane % 2].x, reals.slope + at);
    copy_async(&shared.factors[step][lane % 2].y, (lane % 2 == 0 ? reals.intercept : reals.polar_intercept) + at);
  }
  if (lane == 0) {
    shared.segment = segment;
    shared.coarse = job.coarse.plane(warp.first_track / kBlockTracks, segment.block, 0);
  }
  const TileQueue<T> queue(job, warp, shared);
  if (segment.tiles > 0) queue.fetch(tables.tile(segment, 0), 0);
  if (lane < kBlockTracks)
    shared.outs[lane] =
        lane < warp.tracks ? job.series.coefficients.of<double>(warp.series, warp.track(lane)) : nullptr;

  const int32_t tiles = same_in_warp(segment.tiles);
  PairDouble sums[kRuns] = {};
#pragma unroll 1
  for (int32_t index = 0; index < tiles; ++index) {
    end_copy_group();
    await_copy_groups<0>();
    __syncwarp();
    const RowTile tile = tables.tile(shared.segment, index);
    LaneRows rows{{shared.t[lane].x, shared.t[lane].y},
                  {shared.starts[2 * lane], shared.starts[2 * lane + 1]},
                  &shared.states[index % 2][0][lane]};
    int32_t first_chunk = lesser(rows.starts[0], rows.starts[1]);
    for (int32_t distance = kWarp / 2; distance > 0; distance /= 2)
      first_chunk = lesser(first_chunk, __shfl_xor_sync(kWholeWarp, first_chunk, distance));
    first_chunk = same_in_warp(first_chunk);
    TileValues values;
    queue.take(tile, values);
    __syncwarp();
    if (index + 1 < tiles) queue.fetch(tables.tile(shared.segment, index + 1), (index + 1) % 2);
#pragma unroll 1
    for (int32_t chunk = first_chunk; chunk < kSegmentChunks; ++chunk) {
      rows.begin(chunk);
      if (tile.is_stiff) {
        rows.stage<true>(chunk, shared);
      } else {
        rows.stage<false>(chunk, shared);
      }
      __syncwarp();
      multiply_chunk(chunk, values, shared, sums);
      __syncwarp();
    }
  }

  // A lane has one real of two steps. It trades with its neighbour for both reals of one.
  __syncwarp();
  auto* const out = reinterpret_cast<ComplexDouble*>(shared.outs[lane / 8]);
  const int32_t lowest_step = shared.segment.first_chunk * kChunkSteps;
  const bool is_later = lane / 4 % 2 != 0;
#pragma unroll
  for (int32_t run = 0; run < kRuns; ++run) {
    const auto [even, odd] = sums[run];
    const ComplexDouble traded =
        exchange(kWholeWarp, is_later ? ComplexDouble{even.re, odd.re} : ComplexDouble{even.im, odd.im}, 4);
    const int32_t step = lowest_step + run * kRunSteps + 2 * (lane % 4) + (is_later ? 1 : 0);
    if (step < 0 || out == nullptr) continue;
    out[2 * step] = is_later ? ComplexDouble{traded.re, even.im} : ComplexDouble{even.re, traded.re};
    out[2 * step + 1] = is_later ? ComplexDouble{traded.im, odd.im} : ComplexDouble{odd.re, traded.im};
  }
}

constexpr int32_t kOrderingThreads = 1024;

// Lists the segments with the longest first, so that the projection's warps all end at about the same time. The order
// among equals varies, and changes no result.
__global__ void __launch_bounds__(kOrderingThreads) order_segments(const __grid_constant__ GpuBlockJob job) {
  constexpr int32_t kClasses = 64;
  __shared__ int32_t places[kClasses];
  const auto own = static_cast<int32_t>(threadIdx.x);
  const auto for_each_segment = [&](auto visit) {
    const auto class_of = [&](int32_t index) {
      const Segment& segment = job.tables.segments[index];
      const int32_t chunks = kSegmentChunks + lesser(segment.first_chunk, 0);
      return lesser(segment.tiles * chunks / kSegmentChunks, kClasses - 1);
    };
    for_each_loaded<4>(job.first_segment + own, job.first_segment + job.segment_count, kOrderingThreads, class_of,
                       visit);
  };
  if (own < kClasses) places[own] = 0;
  __syncthreads();
  for_each_segment([&](int32_t /*index*/, int32_t length) { atomicAdd(&places[length], 1); });
  __syncthreads();
  int32_t longer = 0;
  for (int32_t length = own + 1; length < kClasses; ++length) longer += places[length];
  __syncthreads();
  if (own < kClasses) places[own] = longer;
  __syncthreads();
  for_each_segment([&](int32_t index, int32_t length) { job.segment_order[atomicAdd(&places[length], 1)] = index; });
}

}  // namespace

cudaError_t load_segment_projection() { return load(order_segments, project_segment<float>, project_segment<double>); }

cudaError_t launch_segment_projection(cudaStream_t stream, const GpuBlockJob& job) {
  const cudaError_t status = launch(order_segments, 1, kOrderingThreads, 0, stream, job);
  if (status != cudaSuccess) return status;
  return launch(job.series.values.array.is_float() ? project_segment<float> : project_segment<double>,
                job.segment_count * job.groups(), kWarp, 0, stream, job);
}

}  // namespace healfft::core
