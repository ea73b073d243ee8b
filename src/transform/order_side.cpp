#include "src/transform/order_side.hpp"

#include <algorithm>

#include "src/base/profiler_range.hpp"

namespace healfft::core {

OrderSide::OrderSide(Plan& plan)
    : plan_(plan), legendre_(plan.plan_part([&](const KernelLoader& loader, Backend& backend) {
        return std::make_unique<LegendreStage>(plan.spec(), plan.geometry(), loader, backend);
      })) {
  if (const auto& meridian = plan.geometry().grid().interpolated) {
    meridian_ = plan.plan_part([&](const KernelLoader& loader, Backend& /*backend*/) {
      return loader.plan_meridian_stage(plan.geometry(), *meridian);
    });
  }
}

size_t OrderSide::scratch_bytes(int32_t items, ModeStorage storage) const {
  return std::max(legendre_->scratch_bytes(items, storage),
                  interpolates() ? meridian_->scratch_bytes(items * plan_.spec().real_fields()) : 0);
}

size_t OrderSide::item_bytes() const {
  return mode_bytes(plan_, 1, quickest_storage()) + legendre_->scratch_bytes(1, quickest_storage());
}

void OrderSide::describe(int32_t items, Paths& paths) const {
  legendre_->describe(items, paths);
  if (interpolates()) meridian_->describe(paths);
}

void OrderSide::to_alm(const Pass& pass, const Fields& modes, const AlmViews& alm, Weighting weighting) const {
  const bool interpolating = interpolates() && weighting == Weighting::kQuadrature;
  if (interpolating) interpolate(pass, modes, pass.modes());
  const ProfilerRange range("Legendre analysis");
  legendre_->analyze(pass.stream,
                     {alm, interpolating ? pass.modes() : modes, pass.items, weighting, pass.arrays.storage},
                     pass.arrays.scratch);
}

void OrderSide::to_modes(const Pass& pass, const AlmViews& alm, const Fields& modes, Weighting weighting) const {
  const bool interpolating = interpolates() && weighting == Weighting::kQuadrature;
  {
    const ProfilerRange range("Legendre synthesis");
    legendre_->synthesize(pass.stream,
                          {alm, interpolating ? pass.modes() : modes, pass.items, weighting, pass.arrays.storage},
                          pass.arrays.scratch);
  }
  if (interpolating) interpolate(pass, pass.modes(), modes);
}

void OrderSide::interpolate(const Pass& pass, const Fields& from, const Fields& to) const {
  if (!interpolates()) return;
  const ProfilerRange range("meridian");
  meridian_->apply(pass.stream, pass.view_of(from), pass.view_of(to), pass.fields(), pass.arrays.scratch);
}

}  // namespace healfft::core
