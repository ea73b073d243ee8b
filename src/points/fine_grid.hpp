// Chooses the fine grid and the window of a points plan.
#pragma once

#include "src/base/plan_spec.hpp"

namespace healfft::core {

constexpr double kLoosestTolerance = 1e-2;

constexpr double tightest_tolerance(Precision precision) { return precision == Precision::kFloat ? 1e-6 : 2e-13; }

// Adds the `grid` and `points` that meet the tolerance.
PlanSpec with_fine_grid(PlanSpec spec);

}  // namespace healfft::core
