// Chooses the fine grid and the window of a points plan.
#pragma once

#include "src/base/plan_spec.hpp"

namespace healfft::core {

constexpr double kLoosestTolerance = 1e-2;

constexpr double tightest_tolerance(Precision precision) { return precision == Precision::kFloat ? 1e-6 : 2e-13; }

// Makes a plan of `spec`'s coefficients a points plan.
void describe_points(double tolerance, PlanSpec& spec);

}  // namespace healfft::core
