#include "src/cuda/legendre.hpp"

#include <algorithm>

#include "kernels/legendre/blocks.hpp"
#include "kernels/legendre/resample.hpp"
#include "kernels/legendre/series.hpp"
#include "src/base/backend.hpp"
#include "src/base/workspace.hpp"
#include "src/cuda/light_kernels.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kWidestTile = 256;
constexpr int32_t kMostSharingTracks = 8;  // in double
// For each multiprocessor: the warps that keep it busy, and those that also even out their different lengths.
constexpr int32_t kBusyWarps = 16;
constexpr int32_t kBalancedWarps = 120;
constexpr int32_t kBalancedCrewWarps = 24;

BlockValues take_values(const BlockJob& job, int32_t points, Carver& carver) {
  const size_t elements = size_t{BlockValues::kPlanes} * points * job.block_count * job.groups();
  return {carver.take<BlockValues::Element>(elements), points, job.first_block, job.block_count};
}

GpuBlockJob lay_out(const BlockJob& job, Carver& carver) {
  return {job, take_values(job, job.tables.points(), carver), take_values(job, job.tables.samples(), carver),
          carver.take<int32_t>(job.segment_count)};
}

class CudaLegendreKernels final : public CudaKernels<LegendreKernel, LegendreKernels> {
 public:
  CudaLegendreKernels(const PlanSpec& spec, const Context& context, cudaStream_t planning_stream)
      : CudaKernels(planning_stream, spec),
        precision_(spec.precision),
        arithmetic_(spec.arithmetic()),
        multiprocessors_(spec.tuning.multiprocessors.value_or(context.attribute(cudaDevAttrMultiProcessorCount))) {
    check(probe_for_mma(has_mma_), "load the Legendre kernels");
    fast_mma_ = has_mma_ && context.attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
    tensor_cores_ = (is_single() ? has_mma_ : fast_mma_) && spec.tuning.tensor_cores;
    for (int32_t tracks = 1; tracks <= (is_single() ? kMostHalfTracks : kMostSharingTracks); ++tracks) {
      for (const bool small : {false, true}) {
        check(load_series_kernel(sum_kernel(tracks, small)), "load the Legendre kernels");
        for (const int32_t nodes : {1, kWidestTile, INT32_MAX})
          check(load_series_kernel(projection_kernel(tracks, small, nodes)), "load the Legendre kernels");
      }
    }
  }

  LegendreTraits traits() const override {
    return {.panel_sinks = kGpuPanelSinks,
            .interleaved_sources = kGpuInterleavedSources,
            .resampling_cost = fast_mma_ ? 0.7 : 1.0,
            .shared_sum_cost = fast_mma_ ? 0.55 : 1.0,
            .block_cost = fast_mma_ ? 1.2 : 1.0,
            .block_overhead = fast_mma_ ? 4e8 : 2e7,
            .slab_bytes = 320 * kMebibyte,
            .slab_fraction = 0.9,
            .shifts_by_column = true};
  }

  void describe(const Recurrence& recurrence, int32_t fields, Paths& paths) const override {
    const SeriesKernel kernel =
        projection_kernel(fields * recurrence.most_members, is_small(recurrence), recurrence.node_count);
    paths.tensor_cores = tensor_cores_;
    paths.lacks_mma = !has_mma_;
    paths.projection_tiles = ceil_div(recurrence.node_count, kernel.nodes);
    paths.crew = kernel.warps;
  }

  // More parts even out the load, but each is one more array to write and add up. More fields never get more parts.
  int32_t projection_parts(const Recurrence& recurrence, int32_t fields) const override {
    const auto parts_for = [&](int32_t tracks) {
      const SeriesKernel kernel = projection_kernel(tracks, is_small(recurrence), recurrence.node_count);
      const int64_t warps = int64_t{recurrence.series_count} * ceil_div(tracks, kernel.tracks) * kernel.warps;
      const int64_t wanted =
          ceil_div<int64_t>((kernel.warps > 1 ? kBalancedCrewWarps : kBalancedWarps) * multiprocessors_, warps);
      return static_cast<int32_t>(
          std::min<int64_t>({wanted, ceil_div(recurrence.node_count, kernel.nodes), kMostParts}));
    };
    return std::min(parts_for(recurrence.most_members), parts_for(fields * recurrence.most_members));
  }

  void sum_series(healfft_stream stream, const SeriesJob& job) const override {
    const SeriesKernel kernel = sum_kernel(job.coefficients.tracks, is_small(job.recurrence));
    check(launch_series(stream, kernel, job, ceil_div(job.recurrence.node_count, kernel.nodes)),
          "launch a Legendre sum");
  }

  void project_series(healfft_stream stream, const SeriesJob& job, std::byte* /*scratch*/) const override {
    const SeriesKernel kernel =
        projection_kernel(job.coefficients.tracks, is_small(job.recurrence), job.recurrence.node_count);
    check(launch_series(stream, kernel, job, job.coefficients.parts), "launch a Legendre projection");
  }

  void load_blocks() const override {
    for (const auto load : {load_block_sums, load_block_refinement, load_block_spread, load_segment_projection})
      check(load(), "load the Legendre kernels");
  }

  size_t block_bytes(const BlockJob& job) const override {
    Carver carver;
    lay_out(job, carver);
    return carver.bytes();
  }

  void sum_blocks(healfft_stream stream, const BlockJob& job, std::byte* scratch) const override {
    Carver carver(scratch);
    const GpuBlockJob own = lay_out(job, carver);
    if (job.block_count > 0) {
      check(launch_coarse_sums(stream, own), "launch a Legendre sum");
      check(launch_block_refinement(stream, job.tables.refine, own.coarse, own.samples, job.groups()),
            "launch a Legendre sum");
    }
    check(launch_node_sums(stream, own), "launch a Legendre sum");
  }

  void project_blocks(healfft_stream stream, const BlockJob& job, std::byte* scratch) const override {
    Carver carver(scratch);
    const GpuBlockJob own = lay_out(job, carver);
    if (job.block_count > 0) {
      check(launch_block_spread(stream, own), "launch a Legendre projection");
      check(launch_block_refinement(stream, job.tables.coarsen, own.samples, own.coarse, job.groups()),
            "launch a Legendre projection");
    }
    check(launch_segment_projection(stream, own), "launch a Legendre projection");
  }

  void load_resampling() const override {
    check(load_resample_kernels(resample_kind()), "load the resampling kernels");
  }

  void resample(healfft_stream stream, const TransferJob& job, std::byte* /*scratch*/) const override {
    check(launch_resample(stream, resample_kind(), job), "launch the resampling");
  }

 private:
  // Whether the widest tiles would leave the device short of warps.
  bool is_small(const Recurrence& recurrence) const {
    return int64_t{recurrence.series_count} * ceil_div(recurrence.node_count, kWidestTile) <
           kBusyWarps * multiprocessors_;
  }

  bool is_single() const { return arithmetic_ == Precision::kFloat; }

  // Splitting a float for the tensor cores takes as long as the sums of two tracks.
  bool suits_tensor_cores(int32_t tracks) const { return tensor_cores_ && tracks > (is_single() ? 2 : 1); }

  // Where FP64 is slow, three products of TF32 are no quicker than one on the vector units.
  ResampleKind resample_kind() const { return {precision_, arithmetic_, tensor_cores_ && fast_mma_}; }

  SeriesKernel sum_kernel(int32_t tracks, bool small) const {
    const SeriesShape shape{arithmetic_, tracks, 0, small};
    if (!suits_tensor_cores(tracks)) return vector_sum_kernel(shape);
    return is_single() ? half_sum_kernel(shape) : tensor_sum_kernel(shape);
  }

  SeriesKernel projection_kernel(int32_t tracks, bool small, int32_t nodes) const {
    const SeriesShape shape{arithmetic_, tracks, nodes, small};
    if (!suits_tensor_cores(tracks)) return vector_projection_kernel(shape);
    return is_single() ? half_projection_kernel(shape) : tensor_projection_kernel(shape);
  }

  Precision precision_;
  Precision arithmetic_;
  int32_t multiprocessors_;
  bool has_mma_ = false;
  bool fast_mma_ = false;
  bool tensor_cores_ = false;
};

}  // namespace

std::unique_ptr<LegendreKernels> make_cuda_legendre_kernels(const PlanSpec& spec, const Context& context,
                                                            cudaStream_t planning_stream) {
  return std::make_unique<CudaLegendreKernels>(spec, context, planning_stream);
}

}  // namespace healfft::core
