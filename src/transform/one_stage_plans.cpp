#include "src/transform/one_stage_plans.hpp"

#include "kernels/portable/grid/kernel_set.hpp"

namespace healfft::core {
namespace {

RingScale ring_scale_of(int32_t norm, Operator op) {
  if (norm == HEALFFT_NORM_ORTHO) return RingScale::kInverseRoot;
  return norm == (is_analysis(op) ? HEALFFT_NORM_FORWARD : HEALFFT_NORM_BACKWARD) ? RingScale::kInverse
                                                                                  : RingScale::kNone;
}

}  // namespace

OneStagePlan::OneStagePlan(const PlanSpec& spec)
    : TransformPlan(spec), kernels_(load(&KernelLoader::load_grid_kernels)) {}

template <class Stage>
void OneStagePlan::with_real_modes(const Pass& pass, const Batch& modes, int64_t first_item, bool writing,
                                   Stage stage) const {
  const Fields whole = batch_fields(*this, shapes().modes, modes).from_item(first_item);
  if (!spec().is_complex()) return stage(whole);
  const auto convert = [&](bool to_parts) {
    kernels_->run_in<ConvertComplexModes>(spec().arithmetic(), pass.stream,
                                          RowTasks<kRingSpan>{geometry().ring_total(), geometry().orders().count},
                                          whole, pass.modes(), pass.items, spec().mmax + 1, to_parts);
  };
  if (!writing) convert(true);
  stage(pass.modes());
  if (writing) convert(false);
}

RingFftPlan::RingFftPlan(const PlanSpec& spec)
    : OneStagePlan(spec), rings_(*this), items_per_pass_(items_that_fit(*this, rings_.item_bytes())) {}

Paths RingFftPlan::paths(int32_t /*items*/) const {
  Paths paths;
  rings_.describe(paths);
  return paths;
}

PassArrays RingFftPlan::take_arrays(const healfft_call& /*call*/, int32_t items, Carver& carver) const {
  return {spec().is_complex() || rings_.drops_orders() ? carver.take(mode_bytes(*this, items, ModeStorage::kByRing))
                                                       : nullptr,
          carver.take(rings_.scratch_bytes(items))};
}

void RingFftPlan::run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const {
  const Pass pass{*this, stream, items, take_arrays(operation.call, items, carver)};
  const bool forward = runs_forward(operation.op);
  const MapView maps = operation.maps(*this);
  const RingScale scale = ring_scale_of(spec().ring_norm, operation.op);
  with_real_modes(pass, operation.alm_side, operation.first_item, forward, [&](const Fields& modes) {
    forward ? rings_.to_modes(pass, maps, modes, operation.weighting(), scale)
            : rings_.to_maps(pass, modes, maps, operation.weighting(), scale);
  });
}

LegendrePlan::LegendrePlan(const PlanSpec& spec)
    : OneStagePlan(spec), orders_(*this), items_per_pass_(items_that_fit(*this, orders_.item_bytes())) {}

Paths LegendrePlan::paths(int32_t items) const {
  Paths paths;
  orders_.describe(items, paths);
  return paths;
}

PassArrays LegendrePlan::take_arrays(const healfft_call& /*call*/, int32_t items, Carver& carver) const {
  const bool has_modes = spec().is_complex() || orders_.interpolates();
  return {has_modes ? carver.take(mode_bytes(*this, items, ModeStorage::kByRing)) : nullptr,
          carver.take(orders_.scratch_bytes(items, ModeStorage::kByRing))};
}

void LegendrePlan::run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const {
  const Pass pass{*this, stream, items, take_arrays(operation.call, items, carver)};
  const bool forward = runs_forward(operation.op);
  const AlmViews alm = operation.alm(*this);
  const Weighting weighting = weighting_of(operation.op);
  with_real_modes(pass, operation.map_side, operation.first_item, !forward, [&](const Fields& modes) {
    forward ? orders_.to_alm(pass, modes, alm, weighting) : orders_.to_modes(pass, alm, modes, weighting);
  });
}

}  // namespace healfft::core
