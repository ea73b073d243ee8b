// Damped least-squares analysis by conjugate gradients on the normal equations (CGLS). Arguments have been checked.
#pragma once

#include <cstddef>

#include "src/transform/two_stage_plan.hpp"

namespace healfft::core {

size_t solve_workspace_bytes(const TwoStagePlan& plan, const healfft_call& call);

// `reports` may be null.
// The monitor and `reports` count items from `first_item`.
void solve(const TwoStagePlan& plan, healfft_stream stream, const void* map, void* alm, const healfft_call& call,
           const healfft_solve_options& options, int64_t first_item, healfft_solve_report* reports);

}  // namespace healfft::core
