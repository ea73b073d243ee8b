#include "src/pixels/interpolation.hpp"

#include <algorithm>
#include <bit>

#include "kernels/portable/pixels/kernel_set.hpp"
#include "src/base/workspace.hpp"
#include "src/spectra/batch_slices.hpp"

namespace healfft::core {
namespace {

constexpr int64_t kMostTaps = 4;
constexpr int64_t kMostEntries = int64_t{1} << 22;  // of one sort: enough to fill a GPU, and the workspace stays small
constexpr int64_t kLongestSpan = int64_t{1} << 30;  // so that a key fits 31 bits

int32_t key_bits(int64_t span) { return static_cast<int32_t>(std::bit_width(static_cast<uint64_t>(span))); }

struct BinningSpace {
  BinningSpace(const PixelStage& stage, int64_t points, int32_t fields_per_item, int64_t batch, Carver& carver)
      : entries(std::clamp(kMostTaps * points, kMostTaps, kMostEntries)),
        items(static_cast<int32_t>(
            std::clamp<int64_t>(std::min(batch, kMostEntries / entries / fields_per_item), 1, kMaxReductionItems))),
        sort{entries,
             key_bits(std::min(stage.pixels().count(), kLongestSpan)),
             {carver.take<int32_t>(entries), carver.take<int32_t>(entries)},
             {carver.take<uint32_t>(entries), carver.take<uint32_t>(entries)}},
        sort_scratch(carver.take(stage.kernels().sort_scratch_bytes(sort))),
        weights(carver.take<double>(entries)),
        turns(carver.take<ComplexDouble>(entries / kMostTaps)),
        sums(carver.take<double>(SortedTerms::size_of_field(entries) * fields_per_item * items)),
        first_bad(carver.take<int64_t>(1)) {}

  int64_t entries;
  int32_t items;  // that are summed together
  SortJob sort;
  std::byte* sort_scratch;
  double* weights;
  ComplexDouble* turns;
  double* sums;
  int64_t* first_bad;
};

template <class Stencil>
void gather(const PixelStage& stage, healfft_stream stream, const Stencil& stencil, const MapsAndValues& arrays) {
  for_each_slice(arrays.batch, [&](int64_t first, int32_t items) {
    stage.kernels().run(
        stream, Interpolate<Stencil>{stencil, arrays.maps.from_item(first), arrays.values.from_item(first), items});
  });
}

// Adds the taps of some points to a span of each map.
template <class Stencil>
void add_taps(const PixelStage& stage, healfft_stream stream, const Stencil& stencil, const PixelSpan& span,
              const TapList& list, const MapsAndValues& arrays, const BinningSpace& space) {
  const SortingKernels<PixelKernel>& kernels = stage.kernels();
  SortJob sort = space.sort;
  sort.count = list.points * Stencil::kTaps;
  kernels.run(stream, ListTaps<Stencil>{stencil, span, list, sort.keys[0], sort.indices[0]});
  const uint32_t* entries = kernels.sort(stream, sort, space.sort_scratch);
  const int32_t* keys = sort.keys[entries == sort.indices[0] ? 0 : 1];
  for (int64_t item = 0; item < arrays.batch; item += space.items) {
    const auto items = static_cast<int32_t>(std::min<int64_t>(arrays.batch - item, space.items));
    const SortedTerms terms{keys, static_cast<int32_t>(sort.count), items * arrays.maps.per_item, space.sums};
    kernels.run(stream, WeighValues{list, entries, arrays.values.from_item(item), terms});
    for (int32_t level = 1; terms.blocks(level) > 0; ++level) kernels.run(stream, SumBlocks{terms, level});
    kernels.run(stream, AddRuns{terms, span, arrays.maps.from_item(item)});
  }
}

template <class Stencil>
void scatter(const PixelStage& stage, healfft_stream stream, const Stencil& stencil, const MapsAndValues& arrays,
             const BinningSpace& space, const int64_t* first_bad) {
  const int64_t pixels = stage.pixels().count();
  for_each_slice(arrays.batch, [&](int64_t first, int32_t items) {
    stage.kernels().run(stream,
                        StartMaps{arrays.maps.from_item(first), pixels, items * arrays.maps.per_item, first_bad});
  });
  const int64_t together = space.entries / Stencil::kTaps;
  for (int64_t pixel = 0; pixel < pixels; pixel += kLongestSpan) {
    const PixelSpan span{pixel, static_cast<int32_t>(std::min(pixels - pixel, kLongestSpan))};
    for (int64_t point = 0; point < stencil.count(); point += together) {
      const TapList list{point, static_cast<int32_t>(std::min(stencil.count() - point, together)),
                         Stencil::kTaps > 1 ? space.weights : nullptr, Stencil::kTurns ? space.turns : nullptr};
      add_taps(stage, stream, stencil, span, list, arrays, space);
    }
  }
}

// Published matrices have few digits, so the old pole is not the third column, but what the transpose takes to z.
RotationStencil stencil_of(const PixelStage& stage, const MapRotation& rotation) {
  const auto column = [m = rotation.matrix](int32_t i) { return Vector3{m[i], m[3 + i], m[6 + i]}; };
  return {stage.pixels(), {column(0), column(1), column(2)}, cross(column(0), column(1)), rotation.spin};
}

}  // namespace

size_t binning_workspace_bytes(const PixelStage& stage, int64_t points, int32_t fields_per_item, int64_t batch) {
  Carver sizing;
  const BinningSpace space(stage, points, fields_per_item, batch, sizing);
  return sizing.bytes();
}

void interpolate(const PixelStage& stage, healfft_stream stream, int32_t interpolation, const PointList& points,
                 const MapsAndValues& arrays) {
  if (interpolation == HEALFFT_INTERPOLATION_NEAREST) {
    gather(stage, stream, NearestStencil{stage.pixels(), points}, arrays);
  } else {
    gather(stage, stream, BilinearStencil{stage.pixels(), points}, arrays);
  }
}

void interpolate_adjoint(const PixelStage& stage, healfft_stream stream, int32_t interpolation, PointList points,
                         const MapsAndValues& arrays, void* workspace) {
  Carver carver(workspace);
  const BinningSpace space(stage, points.count, arrays.maps.per_item, arrays.batch, carver);
  if (points.first_bad == nullptr) {
    points.first_bad = space.first_bad;
    stage.kernels().run(stream, ClearFirstBad{points.first_bad});
    stage.kernels().run(stream, CheckPoints{stage.pixels(), points});
  }
  if (interpolation == HEALFFT_INTERPOLATION_NEAREST) {
    scatter(stage, stream, NearestStencil{stage.pixels(), points}, arrays, space, points.first_bad);
  } else {
    scatter(stage, stream, BilinearStencil{stage.pixels(), points}, arrays, space, points.first_bad);
  }
}

void rotate_map(const PixelStage& stage, healfft_stream stream, const MapRotation& rotation,
                const MapsAndValues& arrays) {
  gather(stage, stream, stencil_of(stage, rotation), arrays);
}

void rotate_map_adjoint(const PixelStage& stage, healfft_stream stream, const MapRotation& rotation,
                        const MapsAndValues& arrays, void* workspace) {
  Carver carver(workspace);
  const BinningSpace space(stage, stage.pixels().count(), arrays.maps.per_item, arrays.batch, carver);
  scatter(stage, stream, stencil_of(stage, rotation), arrays, space, nullptr);
}

}  // namespace healfft::core
