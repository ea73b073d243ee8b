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
      })) {}

int64_t RingSide::flops() const {
  double each_field = 0;
  for (const Ring& ring : plan_.geometry().rings()) each_field += 2.5 * ring.length * std::log2(ring.length);
  return static_cast<int64_t>(each_field) * plan_.spec().real_fields();
}

void RingSide::to_modes(const Pass& pass, const MapView& maps, const Fields& modes, RingScale scale) const {
  const ProfilerRange range("ring forward");
  stage_->forward(pass.stream, {maps, pass.view_of(modes), pass.fields(), scale}, pass.arrays.scratch);
}

void RingSide::to_maps(const Pass& pass, const Fields& modes, const MapView& maps, RingScale scale) const {
  const ProfilerRange range("ring inverse");
  stage_->inverse(pass.stream, {maps, pass.view_of(modes), pass.fields(), scale}, pass.arrays.scratch);
  const Holes& holes = plan_.geometry().holes();
  if (holes.count > 0 && !maps.fields.array.accumulate)
    kernels_->run(pass.stream, ClearHoles{holes, maps, pass.fields()});
}

void RingSide::alias(const Pass& pass, const Fields& modes) const {
  const ProfilerRange range("aliasing");
  const Geometry& geometry = plan_.geometry();
  kernels_->run_in<AliasModes>(plan_.spec().arithmetic(), pass.stream, geometry.device_rings(),
                               RowTasks<kRingSpan>{geometry.ring_total(), geometry.longest_ring() / 2 + 1},
                               pass.view_of(modes), pass.fields());
}

}  // namespace healfft::core
