#include "src/transform/points_plan.hpp"

#include <algorithm>

#include "src/base/profiler_range.hpp"
#include "src/points/fine_grid.hpp"

namespace healfft::core {

PointsPlan::PointsPlan(const PlanSpec& given)
    : TwoStagePlan(with_fine_grid(given)),
      stage_(spec(), load(&KernelLoader::load_point_kernels)),
      // A spread's sums take twice as much as the fine maps.
      most_items_per_pass_(items_that_fit(*this, orders().item_bytes(), 3 * stage_.fine_map_bytes(1))) {}

// The functions of coefficients take such a plan too, with no points.
Shapes PointsPlan::call_shapes(const healfft_call& call) const {
  Shapes all = shapes();
  if (call.points != nullptr)
    all.map.component_elements = all.forward_input.component_elements = call.points->sorted.count;
  return all;
}

// The carries of a spread grow with the points, which a plan cannot foresee.
int32_t PointsPlan::items_per_pass(const healfft_call& call) const {
  const size_t fitting = backend().pass_bytes() / stage_.carry_bytes(call.points->sorted);
  return static_cast<int32_t>(std::clamp<size_t>(fitting, 1, most_items_per_pass_));
}

PassArrays PointsPlan::take_arrays(const healfft_call& call, int32_t items, Carver& carver) const {
  const ModeStorage storage = orders().quickest_storage();
  std::byte* modes =
      carver.take(round_up(mode_bytes(*this, items, storage), kAlignment) + stage_.fine_map_bytes(items));
  const size_t scratch =
      std::max(scratch_bytes(items, storage), stage_.spread_scratch_bytes(call.points->sorted, items));
  return {modes, carver.take(scratch), storage};
}

MapView PointsPlan::fine_maps(const Pass& pass) const {
  return stage_.fine_maps(pass.arrays.modes + round_up(mode_bytes(*this, pass.items, pass.arrays.storage), kAlignment));
}

void PointsPlan::synthesize(const Pass& pass, const healfft_call& call, const AlmViews& alm,
                            const MapView& values) const {
  orders().to_modes(pass, alm, pass.modes(), Weighting::kNone);
  rings().to_maps(pass, pass.modes(), fine_maps(pass));
  const ProfilerRange range("gather");
  stage_.gather(pass.stream, call.points->sorted, fine_maps(pass), values, pass.items);
}

void PointsPlan::synthesize_adjoint(const Pass& pass, const healfft_call& call, const MapView& values,
                                    const AlmViews& alm) const {
  {
    const ProfilerRange range("spread");
    stage_.spread(pass.stream, call.points->sorted, values, fine_maps(pass), pass.items, pass.arrays.scratch);
  }
  rings().to_modes(pass, fine_maps(pass), pass.modes());
  orders().to_alm(pass, pass.modes(), alm, Weighting::kNone);
}

// Points have no weights, so these are its only operators.
void PointsPlan::run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const {
  const Pass pass{*this, stream, items, take_arrays(operation.call, items, carver)};
  if (runs_forward(operation.op)) {
    synthesize_adjoint(pass, operation.call, operation.maps(*this), operation.alm(*this));
  } else {
    synthesize(pass, operation.call, operation.alm(*this), operation.maps(*this));
  }
}

}  // namespace healfft::core
