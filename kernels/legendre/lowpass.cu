// sums[target][line] += matrix[target][source] charges[source][line], for the kernels of portable/legendre/lowpass.hpp.
//
// A block owns some lines of one box, and a warp a tile of 8 at a time. Lane 8q + g reads and writes line g, and of
// each 8 sources or targets the two from 2q. In a tensor core's product that is lane 4g + q. But a load in that order
// would touch four cache lines in each quarter of the warp, which costs more than shuffling the charges and the sums.
// The lines' real and imaginary parts are the 16 rows of the product, so a lane holds whole complex numbers, and one
// product's sums are the next one's sources with no exchange. Needs sm_80.
#include "kernels/legendre/lowpass.hpp"

#include "kernels/base/async_copy.cuh"
#include "kernels/base/mma.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kWarpLines = 8;
constexpr int32_t kWarps = kTileLines / kWarpLines;
static_assert(kSourceGroup == 8 && kMostTopBoxes <= kWarp);

__device__ __forceinline__ PairDouble from_lane(uint32_t lane, const PairDouble& value) {
  const auto take = [&](double real) { return __shfl_sync(kWholeWarp, real, static_cast<int32_t>(lane)); };
  return {{take(value.first.re), take(value.first.im)}, {take(value.second.re), take(value.second.im)}};
}

__device__ __forceinline__ PairDouble to_fragment(const PairDouble& value) {
  return from_lane(threadIdx.x % 4 * kWarpLines + threadIdx.x / 4, value);
}

__device__ __forceinline__ PairDouble from_fragment(const PairDouble& value) {
  return from_lane(threadIdx.x % kWarpLines * 4 + threadIdx.x / kWarpLines, value);
}

// Loads share a scoreboard, so a wait for one is a wait for all. They are therefore made in batches: of kNarrowBatch
// groups of sources for a product with kBoxPoints targets, and else of these.
constexpr int32_t kNearBatch = 3;
constexpr int32_t kTargetBatch = 6;

template <int32_t kNarrowBatch>
struct WarpTile {
  const LowpassSlab& slab;
  const LeafTables* tables;
  LinkedSlot own_link;  // lane i holds the box's link i
  int32_t first_column;
  Line line;

  __device__ __forceinline__ LinkedSlot link(int32_t index) const {
    return {__shfl_sync(kWholeWarp, own_link.slot, index), __shfl_sync(kWholeWarp, own_link.columns, index)};
  }

  template <int32_t kTargets>
  class Product {
   public:
    __device__ explicit Product(const WarpTile& tile) : tile_(tile) {}

    // A wide product has its matrix in shared memory, and takes long enough to hide the loads of the next batch.
    template <class Source>
    __device__ __forceinline__ void add(const double* matrix, int32_t count, const Source& source) {
      constexpr bool kIsWide = kTargets > kBoxPoints;
      constexpr int32_t kBatch = kIsWide ? kNearBatch : kNarrowBatch;
      const Line& line = tile_.line;
      typename Source::Fetched fetched[kBatch][2];
      Factors factors[kBatch];
      // Past the last group it reads that again, which costs less than a branch between the loads.
      const auto own_source = [&](int32_t group) { return lesser(group, (count - 1) & -kSourceGroup) + own(); };
      const auto fetch = [&](int32_t first) {
#pragma unroll
        for (int32_t i = 0; i < kBatch; ++i) {
          const int32_t one = own_source(first + i * kSourceGroup);
          fetched[i][0] = source.fetch(one, line, ReadNow{});
          fetched[i][1] = source.fetch(one + 1, line, ReadNow{});
          if constexpr (!kIsWide) factors[i] = load_factors(matrix + (one - own()) * kTargets);
        }
      };
      if constexpr (kIsWide) fetch(0);
#pragma unroll 1
      for (int32_t first = 0; first < count; first += kBatch * kSourceGroup) {
        if constexpr (!kIsWide) fetch(first);
        PairDouble charges[kBatch][2];
#pragma unroll
        for (int32_t i = 0; i < kBatch; ++i) {
          const int32_t one = own_source(first + i * kSourceGroup);
          charges[i][0] = to_fragment(source.finish(fetched[i][0], one, line));
          charges[i][1] = to_fragment(source.finish(fetched[i][1], one + 1, line));
        }
        if (kIsWide && first + kBatch * kSourceGroup < count) fetch(first + kBatch * kSourceGroup);
#pragma unroll
        for (int32_t i = 0; i < kBatch; ++i) {
          const int32_t group = first + i * kSourceGroup;
          if (group < count) {
            multiply(kIsWide ? load_factors(matrix + group * kTargets) : factors[i], charges[i][0], charges[i][1]);
          }
        }
      }
    }

    __device__ __forceinline__ void add(const double* matrix, const Product<kBoxPoints>& moments) {
#pragma unroll
      for (int32_t group = 0; group < kBoxPoints / kSourceGroup; ++group) {
        multiply(load_factors(matrix + group * kSourceGroup * kTargets), moments.sum(group, 0), moments.sum(group, 1));
      }
    }

    __device__ __forceinline__ void store(int32_t unit, int32_t slot) const {
#pragma unroll
      for (int32_t i = 0; i < 2 * kGroups; ++i) {
        ComplexDouble* moment = tile_.slab.moment(unit, slot, target(i), tile_.line.index);
        const PairDouble value = from_fragment(sum(i / 2, i % 2));
        moment[0] = value.first;
        moment[tile_.slab.lines] = value.second;
      }
    }

    template <class Targets>
    __device__ __forceinline__ void update(const Targets& targets) const {
      const Line& line = tile_.line;
      const typename Targets::OfLine of_line = targets.fetch_line(line);
#pragma unroll
      for (int32_t first = 0; first < 2 * kGroups; first += kTargetBatch) {
        typename Targets::OfTarget fetched[kTargetBatch];
        const int32_t end = first + kTargetBatch;
#pragma unroll
        for (int32_t i = first; i < end; ++i) fetched[i - first] = targets.fetch_target(target(i), line, ReadNow{});
#pragma unroll
        for (int32_t i = first; i < end; ++i) {
          const ComplexDouble filtered =
              targets.filtered(fetched[i - first], of_line, target(i), line, from_fragment(sum(i / 2, i % 2)));
          const ComplexDouble partner = Targets::kHasPartner ? exchange(kWholeWarp, filtered, 1) : filtered;
          targets.update(fetched[i - first], target(i), line, filtered, partner);
        }
      }
    }

    __device__ __forceinline__ PairDouble sum(int32_t group, int32_t which) const {
      const auto of = [&](const PairDouble& c) {
        return which == 0 ? ComplexDouble{c.first.re, c.second.re} : ComplexDouble{c.first.im, c.second.im};
      };
      return {of(first_[group]), of(second_[group])};
    }

   private:
    static constexpr int32_t kGroups = kTargets / 8;

    static __device__ __forceinline__ int32_t own() { return 2 * static_cast<int32_t>(threadIdx.x / kWarpLines); }
    static __device__ __forceinline__ int32_t target(int32_t i) { return i / 2 * 8 + own() + i % 2; }

    struct Factors {
      double2 of_group[kGroups];
    };

    static __device__ __forceinline__ Factors load_factors(const double* matrix) {
      Factors factors;
#pragma unroll
      for (int32_t group = 0; group < kGroups; ++group) {
        factors.of_group[group] = reinterpret_cast<const double2*>(matrix)[group * kWarp + threadIdx.x];
      }
      return factors;
    }

    __device__ __forceinline__ void multiply(const Factors& factors, const PairDouble& one, const PairDouble& other) {
#pragma unroll
      for (int32_t group = 0; group < kGroups; ++group) {
        const double2 b = factors.of_group[group];
        multiply_add(first_[group], {one.first.re, one.first.im}, {other.first.re, other.first.im}, b.x, b.y);
        multiply_add(second_[group], {one.second.re, one.second.im}, {other.second.re, other.second.im}, b.x, b.y);
      }
    }

    const WarpTile& tile_;
    PairDouble first_[kGroups] = {};  // fragments of the sums of each charge
    PairDouble second_[kGroups] = {};
  };
};

struct TilePolicy {
  int32_t resident_blocks;
  int32_t tiles;  // of each warp, which share one copy of the tables
  int32_t narrow_batch;
  int32_t shared_bytes;  // from the start of a leaf's tables
};

template <class Kernel>
constexpr TilePolicy kPolicy{.resident_blocks = 4, .tiles = 1, .narrow_batch = 2, .shared_bytes = 0};
template <class Real, bool kPair>
constexpr TilePolicy kPolicy<GatherCharges<Real, kPair>>{
    .resident_blocks = 3, .tiles = 1, .narrow_batch = 2, .shared_bytes = sizeof(LeafTables::near_rings)};
template <class Real, bool kPair>
constexpr TilePolicy kPolicy<UpdateEstimate<Real, kPair>>{
    .resident_blocks = 2, .tiles = 2, .narrow_batch = 4, .shared_bytes = sizeof(LeafTables)};
static_assert(sizeof(LeafTables) <= size_t{99} * 1024, "all the shared memory that a block can have on sm_86");

// Boxes come first in the grid, so that neighbours read each other's rings while those are in L2.
template <class Kernel>
__global__ void __launch_bounds__(kWarp* kWarps, kPolicy<Kernel>.resident_blocks)
    run_tiles(const __grid_constant__ Kernel kernel) {
  constexpr TilePolicy kOwn = kPolicy<Kernel>;
  const LowpassSlab& slab = kernel.slab;
  const int32_t index = kernel.first_box() + static_cast<int32_t>(blockIdx.x);
  const Box box = slab.tree.boxes[index];
  const int32_t first_line = static_cast<int32_t>(blockIdx.y) * kOwn.tiles * kTileLines;
  if (slab.column_of(first_line) >= box.columns) return;
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto warp = static_cast<int32_t>(threadIdx.y);
  const BoxLinks links = kernel.links(box);
  const LinkedSlot own_link = lane < links.count ? slab.tree.links[links.first + lane].source : LinkedSlot{};
  auto* shared = reinterpret_cast<double2*>(dynamic_shared_memory());
  if constexpr (kOwn.shared_bytes > 0) {
    const auto* stored = reinterpret_cast<const double2*>(slab.tree.leaf_tables + kernel.first_leaf(index));
    for (uint32_t at = warp * kWarp + lane; at < kOwn.shared_bytes / sizeof(double2); at += kWarp * kWarps) {
      copy_async(shared + at, stored + at);
    }
    end_copy_group();
    await_copy_groups<0>();
    __syncthreads();
  }
  const int32_t end_line = lesser(first_line + kOwn.tiles * kTileLines, slab.lines);
#pragma unroll 1
  for (int32_t line = first_line + warp * kWarpLines; line < end_line; line += kTileLines) {
    if (slab.column_of(line) >= box.columns) return;
    const WarpTile<kOwn.narrow_batch> tile{slab, reinterpret_cast<const LeafTables*>(shared), own_link,
                                           slab.column_of(line), Line::of(slab, line + lane % kWarpLines)};
    kernel(tile, box, index, static_cast<int32_t>(blockIdx.z));
    if constexpr (kOwn.tiles == 1) return;
  }
}

template <class Kernel>
cudaError_t launch_tiles(cudaStream_t stream, const Kernel& kernel) {
  const dim3 grid(kernel.boxes(), ceil_div(kernel.slab.lines, kPolicy<Kernel>.tiles * kTileLines), kernel.slab.units);
  return launch(run_tiles<Kernel>, grid, dim3(kWarp, kWarps), kPolicy<Kernel>.shared_bytes, stream, kernel);
}

template <class Kernel>
cudaError_t load_tiles(const Kernel& /*kernel*/) {
  return load_with_shared_memory(kPolicy<Kernel>.shared_bytes, run_tiles<Kernel>);
}

}  // namespace

cudaError_t load_lowpass_kernels(Precision precision, bool scalars, bool pairs) {
  cudaError_t status = load_tiles(FollowLinks{});
  const auto load_one = [&](const auto& kernel) { status = status == cudaSuccess ? load_tiles(kernel) : status; };
  for (const int32_t spin : {0, 1}) {
    if (!(spin == 0 ? scalars : pairs)) continue;
    LowpassSlab slab;
    slab.precision = precision;
    slab.table.spin = spin;
    with_instance<GatherCharges>(slab, load_one);
    with_instance<UpdateEstimate>(slab, load_one);
  }
  return status;
}

cudaError_t launch_gather_charges(cudaStream_t stream, const LowpassSlab& slab) {
  return with_instance<GatherCharges>(slab, [&](const auto& kernel) { return launch_tiles(stream, kernel); });
}

cudaError_t launch_follow_links(cudaStream_t stream, const FollowLinks& level) { return launch_tiles(stream, level); }

cudaError_t launch_update_estimate(cudaStream_t stream, const LowpassSlab& slab) {
  return with_instance<UpdateEstimate>(slab, [&](const auto& kernel) { return launch_tiles(stream, kernel); });
}

}  // namespace healfft::core
