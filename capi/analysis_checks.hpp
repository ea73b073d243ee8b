// When a transform is refused: the plan has none, or an analysis would be far from the coefficients.
#pragma once

#include <string>

#include "src/base/plan_spec.hpp"

namespace healfft::capi {

// Why the plan's grid cannot be analysed, or nothing. Its quadrature is still as the caller gave it.
std::string fault_of_analysis(const core::PlanSpec& spec, const core::GridSpec& grid);

void require_operators(const core::PlanSpec& spec);
void check_analysis(const core::PlanSpec& spec, const healfft_call& call);
void check_solve_call(const healfft_call& call);

}  // namespace healfft::capi
