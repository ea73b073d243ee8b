// Sums series in single arithmetic, for several tracks on the tensor cores.
#include "kernels/legendre/half_tile.cuh"

namespace healfft::core {
namespace {

// The coefficients of four tracks, as the products' right-hand sides. Lane 4g + q loads parity g % 2 of track g / 2, at
// every fourth step from q on. Each track has a scale, which shrinks when a chunk needs that.
class QuadCoefficients {
 public:
  template <class Warp>
  __device__ __forceinline__ void start(const SeriesJob& job, const Warp& warp, int32_t first_track, int32_t chunk) {
    const auto lane = static_cast<int32_t>(threadIdx.x);
    const ComplexPair<float>* steps = job.coefficients.of<float>(warp.series, warp.track(first_track + lane / 8));
    first_ = &steps[lane % 4].first + lane / 4 % 2;
    fetch(chunk);
    const int32_t ahead = (chunk + 1) * kChunkSteps + lane % 8 * 8;  // a line has eight steps
    if (ahead < warp.series.chunks * kChunkSteps) prefetch_line(steps + ahead);
  }

  __device__ __forceinline__ void fetch(int32_t chunk) {
#pragma unroll
    for (int32_t i = 0; i < 4; ++i)
      fetched_[i] = __ldg(reinterpret_cast<const float2*>(first_) + chunk * kWarp + 8 * i);
  }

  // A NaN has no size, and spoils only its own track.
  __device__ __forceinline__ float size() const {
    float size = 0;
#pragma unroll
    for (const float2 value : fetched_) size = fmaxf(size, fmaxf(fabsf(value.x), fabsf(value.y)));
    return size;
  }

  __device__ __forceinline__ bool overflows() const { return scale_.overflows(size()); }

  // Returns the factor for the lane's sums so far.
  __device__ __forceinline__ float rescale() {
    float largest = size();
    for (int32_t distance = 1; distance < 8; distance *= 2)
      largest = fmaxf(largest, __shfl_xor_sync(kWholeWarp, largest, distance));
    const float before = scale_.inverse();
    if (scale_.overflows(largest)) scale_.fit(largest);  // so that no track depends on another
    return for_sums(before * scale_.factor());
  }

  __device__ __forceinline__ float unit() const { return for_sums(scale_.inverse()); }

  __device__ __forceinline__ void split(Split<2> (&columns)[2]) const {
    const float factor = scale_.factor();
#pragma unroll
    for (int32_t word = 0; word < 2; ++word) {
      columns[0].set(word, factor * fetched_[2 * word].x, factor * fetched_[2 * word + 1].x);
      columns[1].set(word, factor * fetched_[2 * word].y, factor * fetched_[2 * word + 1].y);
    }
  }

 private:
  // A lane sums another track than it loads.
  static __device__ __forceinline__ float for_sums(float value) {
    return __shfl_sync(kWholeWarp, value, static_cast<int32_t>(threadIdx.x % 4 * 8));
  }

  const Complex<float>* first_;
  float2 fetched_[4];
  HalfScale scale_;
};

template <int32_t kStrips>
__device__ __forceinline__ void scale_sums(QuadSums (&sums)[kStrips], float factor) {
#pragma unroll
  for (QuadSums& strip : sums) {
#pragma unroll
    for (int32_t i = 0; i < 8; ++i) strip[i / 4][i % 4] *= factor;
  }
}

template <class Tile, int32_t kQuads, class Warp>
__device__ __forceinline__ void store_sums(const SeriesJob& job, const Warp& warp, const Tile& tile,
                                           int32_t first_track, const QuadSums (&sums)[kQuads][Tile::kStrips]) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
#pragma unroll
  for (int32_t quad = 0; quad < kQuads; ++quad) {
    const int32_t track = first_track + kQuad * quad + lane % 4;
    const auto out = warp.template values<float, float>(job, track);
    const int32_t first_node = track < warp.tracks ? warp.share * Tile::kNodes : job.recurrence.node_count;
#pragma unroll
    for (int32_t i = 0; i < 2 * Tile::kStrips; ++i) {
      const int32_t node = 8 * i + lane / 4;
      out.store_sums(first_node + node, pair_at(sums[quad][i / 2], i % 2), tile.factors(node));
    }
  }
}

// sums[node][column] += p[node][step] coefficients[step][column]
//
// A block is a squad, and owns one tile of one series. A warp owns the sums of 4 kQuads tracks at all of its nodes, and
// a lane those of every fourth track at every eighth node. Needs sm_80.
template <int32_t kLaneNodes, int32_t kSquad, int32_t kQuads, int32_t kWarps>
__global__ void __launch_bounds__(kWarp* kSquad, kWarps / kSquad) sum_halves(const __grid_constant__ SeriesJob job) {
  using Tile = HalfTile<kLaneNodes, kSquad>;
  __shared__ typename Tile::Shared shared;
  const SeriesWarp<kSquad * kQuads * kQuad> warp(job);
  if (warp.tracks <= 0 || warp.share * Tile::kNodes >= warp.series.nodes) return;
  const auto seat = kSquad == 1 ? 0 : static_cast<int32_t>(threadIdx.y);
  const int32_t first_track = seat * kQuads * kQuad;
  const int32_t last_chunk = warp.series.chunks - 1;

  Tile tile(job, warp.series, warp.share, seat, shared);
  synchronize<kSquad>();
  const int32_t first_chunk = Tile::first_chunk(shared);
  QuadCoefficients coefficients[kQuads];
#pragma unroll
  for (int32_t quad = 0; quad < kQuads; ++quad)
    coefficients[quad].start(job, warp, first_track + kQuad * quad, lesser(first_chunk, last_chunk));
  if (first_chunk <= last_chunk) tile.stage_first(first_chunk);

  QuadSums sums[kQuads][Tile::kStrips] = {};
  for (int32_t chunk = first_chunk; chunk <= last_chunk; ++chunk) {
    bool overflows = false;
#pragma unroll
    for (const QuadCoefficients& quad : coefficients) overflows |= quad.overflows();
    if (__any_sync(kWholeWarp, overflows)) {
#pragma unroll
      for (int32_t quad = 0; quad < kQuads; ++quad) scale_sums(sums[quad], coefficients[quad].rescale());
    }
    tile.begin(chunk);
    Split<2> columns[kQuads][2];
#pragma unroll
    for (int32_t quad = 0; quad < kQuads; ++quad) {
      coefficients[quad].split(columns[quad]);
      coefficients[quad].fetch(lesser(chunk + 1, last_chunk));
    }
    synchronize<kSquad>();
    tile.template multiply_and_stage<false>(chunk, [&](int32_t strip, const Split<4>& p) {
#pragma unroll
      for (int32_t term = 0; term < 3; ++term) {
#pragma unroll
        for (int32_t i = 0; i < 2 * kQuads; ++i) {
          const Split<2>& right = columns[i / 2][i % 2];
          multiply_halves(sums[i / 2][strip][i % 2], term == 2 ? p.low : p.high, term == 1 ? right.low : right.high);
        }
      }
    });
  }
#pragma unroll
  for (int32_t quad = 0; quad < kQuads; ++quad) scale_sums(sums[quad], coefficients[quad].unit());
  store_sums(job, warp, tile, first_track, sums);
}

template <const HalfPolicy& kPolicy>
constexpr SeriesKernel kSum{sum_halves<kPolicy.lane_nodes, kPolicy.squad, kPolicy.quads, kPolicy.resident_warps>,
                            kPolicy.nodes(), kPolicy.tracks(), kPolicy.squad};

constexpr HalfPolicy kFourTracks{.lane_nodes = 4, .resident_warps = 10};
constexpr HalfPolicy kEightTracks{.lane_nodes = 2, .squad = 2, .resident_warps = 12};
constexpr HalfPolicy kSixteenTracks{.lane_nodes = 2, .squad = 2, .quads = 2, .resident_warps = 8};
constexpr HalfPolicy kThirtyTwoTracks{.lane_nodes = 1, .squad = 4, .quads = 2, .resident_warps = 8};

}  // namespace

SeriesKernel half_sum_kernel(const SeriesShape& shape) {
  switch (half_group(shape.tracks)) {
    case 4:
      return kSum<kFourTracks>;
    case 8:
      return kSum<kEightTracks>;
    case 16:
      return kSum<kSixteenTracks>;
    default:
      return kSum<kThirtyTwoTracks>;
  }
}

}  // namespace healfft::core
