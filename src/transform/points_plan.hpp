// Between values at points and coefficients. Its two sides work on a fine grid, and a point stage lies beyond them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "src/points/point_stage.hpp"
#include "src/transform/two_stage_plan.hpp"

namespace healfft::core {

// Its maps are the values at a call's points, which every call must have.
class PointsPlan final : public TwoStagePlan {
 public:
  explicit PointsPlan(const PlanSpec& given);

  const PointStage& stage() const { return stage_; }
  // With few points.
  int32_t most_items_per_pass() const { return most_items_per_pass_; }

  Shapes call_shapes(const healfft_call& call) const override;
  int32_t items_per_pass(const healfft_call& call) const override;
  PassArrays take_arrays(const healfft_call& call, int32_t items, Carver& carver) const override;
  void synthesize(const Pass& pass, const healfft_call& call, const AlmViews& alm,
                  const MapView& values) const override;
  void synthesize_adjoint(const Pass& pass, const healfft_call& call, const MapView& values,
                          const AlmViews& alm) const override;

 private:
  void run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const override;
  // They follow the pass's modes.
  MapView fine_maps(const Pass& pass) const;

  PointStage stage_;
  int32_t most_items_per_pass_;
};

}  // namespace healfft::core

struct healfft_points {
  const healfft::core::PointsPlan& plan;
  healfft::core::SortedPoints sorted;
  std::span<std::byte> memory = {};
  bool owns_memory = false;
  std::atomic<bool> is_set = false;  // kernels trust its keys, so it is refused until then
};
