// The four operators of a split plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/split/split_plan.hpp"
#include "src/transform/transform_plan.hpp"

namespace healfft::core {

size_t operator_workspace_bytes(const SplitPlan& plan, const healfft_call& call);

// Collective, once the ranks have agreed on the call. Failures go to the link's agreement.
// `counts` is scratch, with Exchange::kCountsPerRank values for each rank.
void apply(const SplitPlan& plan, const Link& link, Operation operation, void* workspace, std::span<int32_t> counts);

}  // namespace healfft::core
