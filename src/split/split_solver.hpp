// The solver, on the synthesis of a split plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/split/split_plan.hpp"
#include "src/transform/solver.hpp"

namespace healfft::core {

size_t solve_workspace_bytes(const SplitPlan& plan, const healfft_call& call);

// Collective, as the work of Agreement::attempt_together, once the ranks have agreed on the options.
// `counts` is scratch, with Exchange::kCountsPerRank values for each rank.
void solve(const SplitPlan& plan, const Link& link, const SolveJob& job, void* workspace, std::span<int32_t> counts);

}  // namespace healfft::core
