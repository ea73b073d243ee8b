#include "src/transform/ring_side.hpp"

#include <cmath>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/base/profiler_range.hpp"

namespace healfft::core {

RingSide::RingSide(Plan& plan)
    : plan_(plan),
      kernels_(plan.load(&KernelLoader::load_grid_kernels)),
      stage_(plan.plan_part([&](const KernelLoader& loader, Backend& /*backend*/) {
        return loader.plan_ring_stage(plan.geometry(), *kernels_);
      })),
      limits_(plan, *kernels_) {}

int64_t RingSide::flops() const {
  double each_field = 0;
  for (const Ring& ring : plan_.geometry().rings()) each_field += 2.5 * ring.length * std::log2(ring.length);
  return static_cast<int64_t>(each_field) * plan_.spec().real_fields();
}

Fields RingSide::writable(const Pass& pass, const Fields& modes) const {
  return drops_orders() && !plan_.spec().owns_modes() ? pass.modes() : modes;
}

void RingSide::to_modes(const Pass& pass, const MapView& maps, const Fields& modes, Weighting weighting,
                        RingScale scale) const {
  const ProfilerRange range("ring forward");
  const Fields own = writable(pass, modes);
  stage_->forward(pass.stream, {maps, pass.view_of(own), pass.fields(), scale}, pass.arrays.scratch);
  limits_.apply(pass, own, modes, weighting);
}

void RingSide::to_maps(const Pass& pass, const Fields& modes, const MapView& maps, Weighting weighting,
                       RingScale scale) const {
  const ProfilerRange range("ring inverse");
  const Fields own = writable(pass, modes);
  limits_.apply(pass, modes, own, weighting);
  stage_->inverse(pass.stream, {maps, pass.view_of(own), pass.fields(), scale}, pass.arrays.scratch);
  const Holes& holes = plan_.geometry().holes();
  if (holes.count > 0 && !maps.fields.array.accumulate)
    kernels_->run(pass.stream, ClearHoles{holes, maps, pass.fields()});
}

void RingSide::alias(const Pass& pass, const Fields& modes, int32_t mmax) const {
  const ProfilerRange range("aliasing");
  const Geometry& geometry = plan_.geometry();
  // The factor of the highest order commutes with aliasing, so this serves an analysis and its adjoint.
  limits_.apply(pass, modes, modes, Weighting::kNone);
  kernels_->run_in<AliasModes>(plan_.spec().arithmetic(), pass.stream, geometry.device_rings(),
                               RowTasks<kRingSpan>{geometry.ring_total(), geometry.longest_ring() / 2 + 1},
                               pass.view_of(modes), pass.fields(), geometry.columns_up_to(mmax));
  limits_.apply(pass, modes, modes, Weighting::kQuadrature);
}

}  // namespace healfft::core
