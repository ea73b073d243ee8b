// Reads and checks a grid.
#pragma once

#include "src/base/plan_spec.hpp"

namespace healfft::capi {

core::GridSpec read_grid(const healfft_grid* given);
// Reads desc.grid, once the rest of `spec` is known, and chooses its quadrature.
void read_plan_grid(const healfft_plan_desc& desc, core::PlanSpec& spec);
void require_healpix(const char* what, const core::PlanSpec& spec);

}  // namespace healfft::capi
