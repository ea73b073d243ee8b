// Lays out and fills the tables of a plan's recurrences.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/legendre/order_ladder.hpp"
#include "src/legendre/block_plan.hpp"

namespace healfft::core {

// Empty if the plan has no use for this family.
struct RecurrencePlan {
  Recurrence tables;
  OrderLadder ladder;
  BlockPlan blocks;
  int32_t first_node = 0;                // among the plan's nodes
  std::vector<int32_t> first_series{0};  // of each column, and the end
  std::vector<int64_t> first_step{0};    // of each series, and the end
  int32_t most_steps = 0;                // of one series
  int64_t node_steps = 0;                // an estimate of the (node, step) pairs that are run
  int64_t member_steps = 0;              // the same, counted for each member

  int32_t columns() const { return static_cast<int32_t>(first_series.size()) - 1; }
};

// Spin 0 uses the scalar family. Spins with bands use it too, except near the pole. Others use Wigner's alone.
RecurrencePlan plan_scalar_recurrence(const PlanSpec& spec, const Geometry& geometry, const TransferPlan& transfer,
                                      const LegendreKernels& kernels, Backend& backend);
RecurrencePlan plan_wigner_recurrence(const PlanSpec& spec, const Geometry& geometry, const TransferPlan& transfer,
                                      const LegendreKernels& kernels, Backend& backend);

}  // namespace healfft::core
