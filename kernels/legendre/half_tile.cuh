// What the tensor-core series of single arithmetic share: a squad of warps that runs the recurrence of one tile, and
// leaves each chunk in shared memory as FP16 numbers. Each of its warps multiplies the whole tile, for its own tracks.
#pragma once

#include "kernels/base/half_mma.cuh"
#include "kernels/legendre/warp_recurrence.cuh"

namespace healfft::core {

// Four tracks make two products' columns: the real parts and the imaginary ones. Column 2 track + parity is that
// track's even or odd sum, so lane 4g + q gets all of track q, at rows g and g + 8.
constexpr int32_t kQuad = 4;
using QuadSums = float[2][4];

__device__ __forceinline__ ComplexPair<float> pair_at(const QuadSums& sums, int32_t row) {
  return {{sums[0][2 * row], sums[1][2 * row]}, {sums[0][2 * row + 1], sums[1][2 * row + 1]}};
}

// The order of each eight steps in a product, which lets a warp load whole sectors of coefficients.
__device__ __forceinline__ constexpr int32_t step_at(int32_t place) { return place / 2 + place % 2 * 4; }

template <int32_t kWarps>
__device__ __forceinline__ void synchronize() {
  kWarps == 1 ? __syncwarp() : __syncthreads();
}

template <int32_t kLaneNodes, int32_t kSquad>
class HalfTile {
 public:
  using Run = WarpRecurrence<float, kLaneNodes>;
  static constexpr int32_t kNodes = kSquad * Run::kTileNodes;
  static constexpr int32_t kStrips = kNodes / 16;  // of the nodes of a product

  struct Shared {
    uint4 staged[2][2][2][kNodes];  // [chunk % 2][high, low][half of the chunk][slot]: eight steps
    typename Run::Shared runs[kSquad];
    float4 factors[kNodes];  // the weight, and the three of a Node
    int32_t first_chunks[kSquad];
  };

  // The squad must synchronise before it goes on.
  __device__ __forceinline__ HalfTile(const SeriesJob& job, const Series& series, int32_t tile, int32_t seat,
                                      Shared& shared)
      : shared_(shared),
        run_(job.recurrence, series, tile * kSquad + seat, shared.runs[seat]),
        own_node_(static_cast<int32_t>(seat * kWarp + threadIdx.x) * kLaneNodes) {
    typename Run::Shared& own = shared.runs[seat];
#pragma unroll
    for (int32_t i = 0; i < kLaneNodes; ++i) {
      const auto factors = NodeFactors<float>::at(job, tile * kNodes + own_node_ + i);
      const float scale = node_scale(series, factors.node);
      StartState<float>& state = own.pending[i][threadIdx.x];
      state = {scale * state.before, scale * state.value};
      // A node that never starts could be so near the pole that its values would set a projection's scale.
      const bool starts = own.start[i][threadIdx.x] != kNeverStarts;
      shared.factors[own_node_ + i] = {starts ? factors.weight * inverse_of_power(scale) : 0, factors.node.odd_factor,
                                       factors.node.spin_factor, factors.node.cosecant};
    }
    if (threadIdx.x == 0) shared.first_chunks[seat] = run_.first_chunk();
  }

  // The number of chunks, if no node ever starts.
  static __device__ __forceinline__ int32_t first_chunk(const Shared& shared) {
    int32_t first = INT32_MAX;
#pragma unroll
    for (const int32_t chunk : shared.first_chunks) first = lesser(first, chunk);
    return __shfl_sync(kWholeWarp, first, 0);  // so that the compiler knows that all lanes agree
  }

  // With the node's scale undone. `node` counts within the tile.
  __device__ __forceinline__ NodeFactors<float> factors(int32_t node) const {
    const float4 stored = shared_.factors[node];
    return {{.odd_factor = stored.y, .spin_factor = stored.z, .cosecant = stored.w}, stored.x};
  }

  __device__ __forceinline__ void stage_first(int32_t chunk) {
    if constexpr (kSquad > 1) run_.rewind(chunk);
    run_.begin(chunk);
    stage(chunk, 0);
    stage(chunk, 1);
  }

  // Comes before multiply_and_stage(chunk). It waits for the lane's loads in flight, so new ones belong after it.
  __device__ __forceinline__ void begin(int32_t chunk) { run_.begin(chunk + 1); }

  // Calls multiply(strip, p) for each strip of a staged chunk, and meanwhile stages the next. The rows of p are nodes,
  // or steps if kTransposed. The squad must synchronise between chunks.
  template <bool kTransposed, class Multiply>
  __device__ __forceinline__ void multiply_and_stage(int32_t chunk, Multiply multiply) {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const int32_t node = kTransposed ? lane % 8 + lane / 16 * 8 : lane % 16;
    const int32_t steps = kTransposed ? lane / 8 % 2 : lane / 16;
    const auto& staged = shared_.staged[chunk & 1];
#pragma unroll
    for (int32_t half = 0; half < 2; ++half) {
#pragma unroll
      for (int32_t i = 0; i < kStrips / 2; ++i) {
        const int32_t strip = half * kStrips / 2 + i;
        const int32_t at = slot(16 * (strip % 2) + node) + 32 * (strip / 2);
        Split<4> p;
        load_matrices<kTransposed>(p.high, &staged[0][steps][at]);
        load_matrices<kTransposed>(p.low, &staged[1][steps][at]);
        multiply(strip, p);
      }
      stage(chunk + 1, half);
    }
  }

 private:
  // A power of two that keeps p below 65504 at any lmax and spin, and its last bits above FP16's. A scalar series is
  // about 1 / x times as large as its harmonics, but no more than the degree times.
  static __device__ __forceinline__ float node_scale(const Series& series, const Node<float>& node) {
    if (series.n != 0) return 1;
    constexpr int32_t kExponentBits = 0x7f800000;
    const auto degrees = static_cast<float>(series.m + 2 * kChunkSteps * series.chunks);
    const float size = 16 * fmaxf(node.odd_factor, __fdividef(1, degrees));
    return __int_as_float(__float_as_int(size) & kExponentBits);
  }

  static __device__ __forceinline__ float inverse_of_power(float power) {
    return __int_as_float(2 * __float_as_int(1.0F) - __float_as_int(power));
  }

  // Keeps both a lane's stores and a product's loads clear of bank conflicts.
  static __device__ __forceinline__ int32_t slot(int32_t node) { return node ^ (node >> 3 & (kLaneNodes - 1)); }

  __device__ __forceinline__ void stage(int32_t chunk, int32_t half) {
    float values[kLaneNodes][8];
    run_.run([&](auto advance) {
#pragma unroll
      for (int32_t step = 0; step < 8; ++step) {
#pragma unroll
        for (int32_t i = 0; i < kLaneNodes; ++i) values[i][step] = run_.value[i];
        advance(run_.factors_of(8 * half + step));
      }
    });
    auto& staged = shared_.staged[chunk & 1];
#pragma unroll
    for (int32_t i = 0; i < kLaneNodes; ++i) {
      Split<4> p;
#pragma unroll
      for (int32_t word = 0; word < 4; ++word)
        p.set(word, values[i][step_at(2 * word)], values[i][step_at(2 * word + 1)]);
      staged[0][half][slot(own_node_) ^ i] = {p.high[0], p.high[1], p.high[2], p.high[3]};
      staged[1][half][slot(own_node_) ^ i] = {p.low[0], p.low[1], p.low[2], p.low[3]};
    }
  }

  Shared& shared_;
  Run run_;
  int32_t own_node_;  // the lane's first, within the tile
};

// The parameters of these kernels. CONTRIBUTING.md says how to retune them.
struct HalfPolicy {
  int32_t lane_nodes = 0;
  int32_t squad = 1;           // warps that share the recurrence of a tile
  int32_t quads = 1;           // of tracks, for each of them
  int32_t tiles = 1;           // of a projection's block, which adds them up on chip
  int32_t resident_warps = 0;  // that a multiprocessor should hold

  constexpr int32_t nodes() const { return tiles * squad * kWarp * lane_nodes; }
  constexpr int32_t tracks() const { return squad * quads * kQuad; }
};

}  // namespace healfft::core
