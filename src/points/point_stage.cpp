#include "src/points/point_stage.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/portable/points/kernel_set.hpp"
#include "src/points/window.hpp"

namespace healfft::core {
namespace {

// Enough runs to fill a GPU, but not so short that their carries cost more than their points. The order of the
// adjoint's sums follows from this, so it depends on sizes alone.
int32_t run_length_for(int64_t points_and_rows) {
  constexpr int64_t kRuns = 8192;
  return static_cast<int32_t>(std::clamp<int64_t>(points_and_rows / kRuns, 128, 2048));
}

}  // namespace

PointStage::PointStage(const PlanSpec& spec, std::unique_ptr<PointKernels> kernels)
    : spec_(spec),
      kernels_(std::move(kernels)),
      strips_{spec.grid.value().ring_count(), spec.grid.value().lengths.front(), spec.points.value().window.width},
      window_(window_table(spec.points.value().window)) {}

SortedPoints PointStage::take_points(int64_t count, Carver& carver) const {
  const auto take_pairs = [&]() -> RealArray { return {carver.take(2 * count * spec_.real_bytes()), spec_.precision}; };
  SortedPoints points{.count = count, .rows = strips_.rows(), .run_length = run_length_for(count + strips_.rows())};
  points.keys = carver.take<int32_t>(count);
  points.indices = carver.take<uint32_t>(count);
  points.columns = carver.take<uint8_t>(count);
  points.offsets = take_pairs();
  if (spec_.spin != 0) points.phases = take_pairs();
  points.run_starts = carver.take<uint32_t>(points.runs() + 1);
  return points;
}

PointStage::Sorting PointStage::take_sorting(const SortedPoints& points, Carver& carver) const {
  const SortJob job{points.count,
                    static_cast<int32_t>(std::bit_width(static_cast<uint32_t>(points.rows))),
                    {points.keys, carver.take<int32_t>(points.count)},
                    {points.indices, carver.take<uint32_t>(points.count)}};
  return {job, points.count == 0 ? nullptr : carver.take(kernels_->sort_scratch_bytes(job))};
}

size_t PointStage::setting_workspace_bytes(int64_t count) const {
  Carver carver;
  take_sorting({.count = count, .rows = strips_.rows()}, carver);
  return carver.bytes();
}

void PointStage::set(healfft_stream stream, const SortedPoints& points, RealArray angles, RealArray rotations,
                     void* workspace, bool unseen_holes) const {
  if (points.count > 0) {
    Carver carver(workspace);
    const auto [job, scratch] = take_sorting(points, carver);
    const Positions positions{angles, rotations, strips_, unseen_holes};
    kernels_->run(stream, FindKeys{positions, {points.count}, points.keys, points.indices});
    kernels_->run(stream, FillSortedPoints{positions, kernels_->sort(stream, job, scratch), points, spec_.spin});
  }
  kernels_->run(stream, FindRuns{points});
}

int64_t PointStage::format() const {
  uint64_t hash = 0;
  for (const int32_t word : {HEALFFT_VERSION, kSortedPointsRevision, strips_.rings, strips_.ring_length, strips_.width,
                             spec_.spin, static_cast<int32_t>(spec_.precision)}) {
    hash = (std::rotl(hash, 29) + static_cast<uint32_t>(word)) * 0x9E3779B97F4A7C15U;
  }
  return static_cast<int64_t>(hash >> 12U) + 1;
}

size_t PointStage::fine_map_bytes(int32_t items) const {
  return strips_.pixels() * items * spec_.real_fields() * spec_.real_bytes();
}

MapView PointStage::fine_maps(std::byte* memory) const {
  return {.fields = {{memory, spec_.precision}, strips_.pixels()}};
}

size_t PointStage::carry_bytes(const SortedPoints& points) const {
  return real_bytes(spec_.arithmetic()) * spec_.real_fields() * points.runs() * strips_.width * kStripColumns;
}

StripSums PointStage::take_sums(const SortedPoints& points, int32_t items, Carver& carver) const {
  const int64_t fields = int64_t{items} * spec_.real_fields();
  const int64_t strip_reals = int64_t{strips_.rows()} * kStripColumns;
  return {{{carver.take(fields * strip_reals * spec_.real_bytes()), spec_.precision}, strip_reals},
          carver.take(items * carry_bytes(points))};
}

size_t PointStage::spread_scratch_bytes(const SortedPoints& points, int32_t items) const {
  Carver carver;
  take_sums(points, items, carver);
  return carver.bytes();
}

template <class Run>
void PointStage::for_each_part(InterpolationJob job, Run run) const {
  if (spec_.real_fields() != 2) run(job);
  if (spec_.real_fields() == 1) return;
  job.first_component = spec_.real_fields() - 2;
  job.components = 2;
  job.has_odd_spin = spec_.spin % 2 != 0;
  run(job);
}

void PointStage::gather(healfft_stream stream, const SortedPoints& points, const MapView& fine, const MapView& values,
                        int32_t items) const {
  for_each_part({strips_, points, values, fine.fields, {}, items},
                [&](const InterpolationJob& job) { kernels_->gather(stream, job, window_); });
}

void PointStage::spread(healfft_stream stream, const SortedPoints& points, const MapView& values, const MapView& fine,
                        int32_t items, std::byte* scratch) const {
  Carver carver(scratch);
  const StripSums sums = take_sums(points, items, carver);
  for_each_part({strips_, points, values, fine.fields, sums, items},
                [&](const InterpolationJob& job) { kernels_->spread(stream, job, window_); });
  const int32_t fields = items * spec_.real_fields();
  kernels_->run_in<AddCarries>(spec_.arithmetic(), stream, points, sums, strips_.width, fields);
  kernels_->run(stream, FoldStrips{strips_, sums.strips, fine.fields, fields});
}

}  // namespace healfft::core
