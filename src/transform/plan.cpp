#include "src/transform/plan.hpp"

#include <utility>

#include "src/grid/described_grid.hpp"
#include "src/grid/healpix_grid.hpp"
#include "src/transform/backend_choice.hpp"

namespace healfft::core {
namespace {

RingGrid grid_of(const PlanSpec& spec) {
  if (spec.nside != 0) return healpix_grid(spec, spec.ring_weights);
  if (!spec.grid) return {};
  return spec.rings.empty() ? described_grid(*spec.grid) : subset_of(described_grid(*spec.grid), spec.rings);
}

Geometry geometry_of(const PlanSpec& spec, Backend& backend) {
  const BackendScope scope(backend);
  return {spec, grid_of(spec), backend};
}

}  // namespace

Plan::Plan(PlanSpec spec)
    : spec_(std::move(spec)), backend_(make_backend(spec_)), geometry_(geometry_of(spec_, *backend_)) {
  if (!spec_.is_wind()) return;
  const BackendScope scope(*backend_);
  wind_factors_ = backend_->upload(wind_factor_table(spec_));
}

}  // namespace healfft::core
