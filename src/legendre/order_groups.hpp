// Chooses which orders share a scalar series; kernels/portable/legendre/order_ladder.hpp says how they can.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/plan_spec.hpp"

namespace healfft::core {

// The Legendre stage takes columns in multiples of this, so that it writes whole cache lines. No group straddles one.
constexpr int32_t kColumnGroup = 32;

// Consecutive columns, and the order of the series that serves them.
struct OrderGroup {
  int32_t first_column = 0;
  int32_t members = 1;
  int32_t m = 0;
  int32_t steps = 0;
};

// The orders to base a plan's choices on. The parts of a split transform all choose as one plan would, so that they
// round as it does.
std::vector<int32_t> deciding_orders(const PlanSpec& spec, const std::vector<int32_t>& orders);

// Of a series, if the plan shares orders.
int32_t most_members(const PlanSpec& spec);

std::vector<OrderGroup> group_orders(const PlanSpec& spec, const std::vector<int32_t>& orders);

}  // namespace healfft::core
