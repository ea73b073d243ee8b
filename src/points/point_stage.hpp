// Between maps on the fine grid and values at points; and the setting of those points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/base/plan_spec.hpp"
#include "src/base/workspace.hpp"
#include "src/points/kernels.hpp"

namespace healfft::core {

class PointStage {
 public:
  PointStage(const PlanSpec& spec, std::unique_ptr<PointKernels> kernels);

  const PointKernels& kernels() const { return *kernels_; }

  SortedPoints take_points(int64_t count, Carver& carver) const;
  size_t setting_workspace_bytes(int64_t count) const;
  // `rotations` may have no data.
  void set(healfft_stream stream, const SortedPoints& points, RealArray angles, RealArray rotations, void* workspace,
           bool unseen_holes = false) const;
  // A hash of all that the bytes of a set depend on, but its points. A double can hold it, and it is not 0.
  int64_t format() const;

  size_t fine_map_bytes(int32_t items) const;
  // The fine maps in that memory.
  MapView fine_maps(std::byte* memory) const;
  size_t carry_bytes(const SortedPoints& points) const;  // of one item
  size_t spread_scratch_bytes(const SortedPoints& points, int32_t items) const;

  void gather(healfft_stream stream, const SortedPoints& points, const MapView& fine, const MapView& values,
              int32_t items) const;
  void spread(healfft_stream stream, const SortedPoints& points, const MapView& values, const MapView& fine,
              int32_t items, std::byte* scratch) const;

 private:
  struct Sorting {
    SortJob job;
    std::byte* scratch;
  };

  Sorting take_sorting(const SortedPoints& points, Carver& carver) const;
  StripSums take_sums(const SortedPoints& points, int32_t items, Carver& carver) const;
  // Calls run(job) for the scalar field of each item, if it has one, then for its pair.
  template <class Run>
  void for_each_part(InterpolationJob job, Run run) const;

  const PlanSpec& spec_;
  std::unique_ptr<PointKernels> kernels_;
  Strips strips_;
  WindowTable window_;
};

}  // namespace healfft::core
