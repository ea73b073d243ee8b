// Cuts the scalar family's series into blocks and segments, and has the back end fill their tables.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/legendre/blocks.hpp"
#include "src/legendre/transfer_plan.hpp"

namespace healfft::core {

// Empty if the plan sums directly.
struct BlockPlan {
  BlockTables tables;
  std::vector<int32_t> first_block;    // of each series, and the end
  std::vector<int32_t> first_segment;  // likewise
  int64_t spared_steps = 0;            // an estimate of the (node, step) pairs, less the work that takes their place
  int64_t spared_member_steps = 0;     // the same, counted for each member

  bool is_empty() const { return tables.steps == 0; }
  BlockJob job_of(const SeriesJob& series) const;
};

// `series` and `nodes` are those of `recurrence`, whose tables are filled.
BlockPlan plan_blocks(const PlanSpec& spec, const TransferPlan& transfer, const Recurrence& recurrence,
                      const std::vector<Series>& series, const std::vector<Node<double>>& nodes,
                      const LegendreKernels& kernels, Backend& backend);

}  // namespace healfft::core
