// The transpose of half_sum.cu: projects node values onto series in single arithmetic, on the tensor cores.
#include "kernels/legendre/half_tile.cuh"

namespace healfft::core {
namespace {

template <int32_t kLaneNodes, int32_t kSquad, int32_t kQuads, int32_t kTiles>
struct ProjectionShared {
  typename HalfTile<kLaneNodes, kSquad>::Shared tiles[kTiles];
  // [chunk % 2][tile][seat][2 quad + half of the chunk][lane]
  ComplexPair<float> results[2][kTiles][kSquad][2 * kQuads][kTiles > 1 ? kWarp : 1];
};

// From sm_90 on the L2 cache adds four floats at once, which spares loading the results of earlier tiles. Only one lane
// ever adds to an address, so the order is fixed.
#if __CUDA_ARCH__ >= 900
constexpr bool kAddsInCache = true;
#else
constexpr bool kAddsInCache = false;
#endif

__device__ __forceinline__ void write_total(ComplexPair<float>* to, ComplexPair<float> total,
                                            [[maybe_unused]] bool adding) {
#if __CUDA_ARCH__ >= 900
  if (adding) {
    atomicAdd(reinterpret_cast<float4*>(to), {total.first.re, total.first.im, total.second.re, total.second.im});
    return;
  }
#endif
  *to = total;
}

// The values of four tracks at a tile's nodes, as the products' right-hand sides. Each track has a scale of its own.
template <class Tile>
struct QuadValues {
  Split<2> columns[Tile::kStrips][2];
  float unit;  // of the lane's track

  // Lane 4g + q loads track q at every eighth node from g on.
  __device__ __forceinline__ void load(const Tile& tile, const NodeValues<float, float>& in, int32_t first_node) {
    const auto row = static_cast<int32_t>(threadIdx.x / 4);
    ComplexPair<float> values[2 * Tile::kStrips];
#pragma unroll
    for (int32_t i = 0; i < 2 * Tile::kStrips; ++i) values[i] = in.load(first_node + 8 * i + row);
    float size = 0;
#pragma unroll
    for (int32_t i = 0; i < 2 * Tile::kStrips; ++i) {
      values[i] = in.sums_of(first_node + 8 * i + row, values[i], tile.factors(8 * i + row));
      const auto [even, odd] = values[i];
      size = fmaxf(size, fmaxf(fmaxf(fabsf(even.re), fabsf(even.im)), fmaxf(fabsf(odd.re), fabsf(odd.im))));
    }
    for (int32_t distance = 4; distance < kWarp; distance *= 2)
      size = fmaxf(size, __shfl_xor_sync(kWholeWarp, size, distance));
    HalfScale scale;
    scale.fit(size);
    unit = scale.inverse();
#pragma unroll
    for (int32_t i = 0; i < 2 * Tile::kStrips; ++i) {
      const auto [even, odd] = scale.factor() * values[i];
      Split<2> by_node;
      by_node.set(0, even.re, odd.re);
      by_node.set(1, even.im, odd.im);
#pragma unroll
      for (int32_t part = 0; part < 2; ++part) {
        columns[i / 2][part].high[i % 2] = transposed(by_node.high[part]);
        columns[i / 2][part].low[i % 2] = transposed(by_node.low[part]);
      }
    }
  }
};

// A lane gets two steps of one track in each quad. The small products are summed apart, which halves the longest chain.
template <class Tile, int32_t kQuads>
__device__ __forceinline__ void project_chunk(Tile& tile, int32_t chunk, const QuadValues<Tile> (&values)[kQuads],
                                              ComplexPair<float> (&results)[2 * kQuads]) {
  QuadSums large[kQuads] = {};
  QuadSums small[kQuads] = {};
  tile.template multiply_and_stage<true>(chunk, [&](int32_t strip, const Split<4>& p) {
#pragma unroll
    for (int32_t term = 0; term < 3; ++term) {
#pragma unroll
      for (int32_t i = 0; i < 2 * kQuads; ++i) {
        const Split<2>& right = values[i / 2].columns[strip][i % 2];
        multiply_halves((term == 1 ? large : small)[i / 2][i % 2], term == 2 ? p.low : p.high,
                        term == 0 ? right.low : right.high);
      }
    }
  });
#pragma unroll
  for (int32_t i = 0; i < 2 * kQuads; ++i)
    results[i] = values[i / 2].unit * (pair_at(large[i / 2], i % 2) + pair_at(small[i / 2], i % 2));
}

// Adds a block's next kTiles tiles to its part. Their squads go through the chunks together, and take turns to add up
// the results.
template <int32_t kLaneNodes, int32_t kSquad, int32_t kQuads, int32_t kTiles>
__device__ __forceinline__ void project_tiles(const SeriesJob& job, int32_t index) {
  using Tile = HalfTile<kLaneNodes, kSquad>;
  constexpr int32_t kOwn = ceil_div(2 * kQuads, kTiles);  // results that a lane adds up
  auto& shared = *reinterpret_cast<ProjectionShared<kLaneNodes, kSquad, kQuads, kTiles>*>(dynamic_shared_memory());
  const SeriesWarp<kSquad * kQuads * kQuad> warp(job, opaque_block());
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto seat = static_cast<int32_t>(threadIdx.y % kSquad);
  const auto own = kTiles == 1 ? 0 : static_cast<int32_t>(threadIdx.y / kSquad);
  const int32_t first_track = seat * kQuads * kQuad + lane % 4;
  const bool adding = index != warp.share;
  const int32_t first_node = (index * kTiles + own) * Tile::kNodes;

  Tile tile(job, warp.series, index * kTiles + own, seat, shared.tiles[own]);
  synchronize<kSquad * kTiles>();
  const int32_t own_first_chunk = Tile::first_chunk(shared.tiles[own]);
  int32_t first_chunk = own_first_chunk;
#pragma unroll
  for (const auto& other : shared.tiles) first_chunk = lesser(first_chunk, Tile::first_chunk(other));
  if (!adding) clear_chunks<float>(job, warp, first_chunk);
  if (first_chunk == warp.series.chunks) return;

  QuadValues<Tile> values[kQuads];
#pragma unroll
  for (int32_t quad = 0; quad < kQuads; ++quad) {
    values[quad].load(tile, warp.template values<float, float>(job, first_track + kQuad * quad), first_node);
  }
  if (own_first_chunk < warp.series.chunks) tile.stage_first(own_first_chunk);
  synchronize<kSquad * kTiles>();

  ComplexPair<float>* out[kOwn];
  bool stores[kOwn];
#pragma unroll
  for (int32_t i = 0; i < kOwn; ++i) {
    const int32_t result = own + i * kTiles;
    const int32_t track = first_track + result / 2 * kQuad;
    stores[i] = result < 2 * kQuads && track < warp.tracks;
    out[i] =
        job.coefficients.of<float>(warp.series, warp.track(track), warp.share) + result % 2 * 8 + step_at(lane / 4);
  }
  for (int32_t chunk = first_chunk; chunk < warp.series.chunks; ++chunk) {
    const bool running = kTiles == 1 || chunk >= own_first_chunk;
    if (running) tile.begin(chunk);
    ComplexPair<float> totals[kOwn] = {};
#pragma unroll
    for (int32_t i = 0; i < kOwn; ++i) {
      if (!kAddsInCache && adding && stores[i]) totals[i] = out[i][chunk * kChunkSteps];
    }
    ComplexPair<float> results[2 * kQuads] = {};
    if (running) project_chunk(tile, chunk, values, results);
    if constexpr (kTiles > 1) {
#pragma unroll
      for (int32_t i = 0; i < 2 * kQuads; ++i) shared.results[chunk & 1][own][seat][i][lane] = results[i];
    }
    synchronize<kSquad * kTiles>();
#pragma unroll
    for (int32_t i = 0; i < kOwn; ++i) {
      if (!stores[i]) continue;
#pragma unroll
      for (const auto& of_tile : shared.results[chunk & 1])
        totals[i] = totals[i] + (kTiles > 1 ? of_tile[seat][own + i * kTiles][lane] : results[i]);
      write_total(&out[i][chunk * kChunkSteps], totals[i], adding);
    }
  }
}

// coefficients[step][column] += p[step][node] values[node][column].
//
// A block owns one part of one series, and has a squad for each of kTiles neighbouring tiles. A warp holds the values
// of 4 kQuads tracks at all of its tile's nodes. A lane gets every fourth track at every eighth step. Needs sm_80.
template <int32_t kLaneNodes, int32_t kSquad, int32_t kQuads, int32_t kTiles, int32_t kWarps>
__global__ void __launch_bounds__(kWarp * kSquad * kTiles, kWarps / (kSquad * kTiles))
    project_halves(const __grid_constant__ SeriesJob job) {
  constexpr int32_t kBlockNodes = kTiles * HalfTile<kLaneNodes, kSquad>::kNodes;
  const SeriesWarp<kSquad * kQuads * kQuad> warp(job);
  if (warp.tracks <= 0) return;
  if (warp.share * kBlockNodes >= warp.series.nodes) clear_chunks<float>(job, warp, warp.series.chunks);
  for (int32_t index = warp.share; index * kBlockNodes < warp.series.nodes; index += warp.shares) {
    project_tiles<kLaneNodes, kSquad, kQuads, kTiles>(job, index);
    synchronize<kSquad * kTiles>();
  }
}

template <const HalfPolicy& kPolicy>
constexpr SeriesKernel kProjection{
    project_halves<kPolicy.lane_nodes, kPolicy.squad, kPolicy.quads, kPolicy.tiles, kPolicy.resident_warps>,
    kPolicy.nodes(), kPolicy.tracks(), kPolicy.squad * kPolicy.tiles,
    sizeof(ProjectionShared<kPolicy.lane_nodes, kPolicy.squad, kPolicy.quads, kPolicy.tiles>)};

constexpr HalfPolicy kFourTracks{.lane_nodes = 2, .tiles = 4, .resident_warps = 16};
constexpr HalfPolicy kFourTracksWide{.lane_nodes = 4, .tiles = 2, .resident_warps = 10};
constexpr HalfPolicy kEightTracks{.lane_nodes = 2, .squad = 2, .resident_warps = 12};
constexpr HalfPolicy kSixteenTracks{.lane_nodes = 1, .squad = 4, .resident_warps = 12};
constexpr HalfPolicy kThirtyTwoTracks{.lane_nodes = 1, .squad = 4, .quads = 2, .resident_warps = 8};
// It adds to its part half as often, which pays once the running blocks' parts outgrow the L2 cache.
constexpr HalfPolicy kThirtyTwoTracksWide{.lane_nodes = 1, .squad = 4, .quads = 2, .tiles = 2, .resident_warps = 8};

}  // namespace

SeriesKernel half_projection_kernel(const SeriesShape& shape) {
  constexpr int32_t kManyNodes = 1024;  // above this, the wide policies still fill the device
  switch (half_group(shape.tracks)) {
    case 4:
      return shape.nodes > kManyNodes ? kProjection<kFourTracksWide> : kProjection<kFourTracks>;
    case 8:
      return kProjection<kEightTracks>;
    case 16:
      return kProjection<kSixteenTracks>;
    default:
      return shape.nodes > kManyNodes ? kProjection<kThirtyTwoTracksWide> : kProjection<kThirtyTwoTracks>;
  }
}

}  // namespace healfft::core
