// Copies between whole arrays on one rank and every rank's share. The root takes the ranks in turn, a piece at a time,
// so it needs no second copy of the whole.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/split/split_plan.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

struct ScatterJob {
  const Shares& shares;
  bool gather;
  int32_t root;
  Batch whole;
  Batch share;
  int64_t items;
  bool on_host;  // this rank's arrays and workspace, which then never reach a GPU
};

size_t scatter_workspace_bytes(const SplitPlan& plan, const healfft_call& call);

// Collective, once the ranks have agreed on the job. Failures go to the link's agreement.
void scatter_or_gather(const SplitPlan& plan, const Link& link, const ScatterJob& job, void* workspace);

}  // namespace healfft::core
