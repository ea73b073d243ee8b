// Reads and checks a healfft_plan_desc. Nothing after this looks at its `transform`.
#pragma once

#include "src/base/plan_spec.hpp"

namespace healfft::capi {

core::PlanSpec read_plan_desc(const healfft_plan_desc* given);

// Only the fields that say how coefficients are stored.
core::PlanSpec read_alm_desc(const healfft_plan_desc* given);

}  // namespace healfft::capi
