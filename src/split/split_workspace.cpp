#include "src/split/split_workspace.hpp"

#include <algorithm>

namespace healfft::core {
namespace {

struct SideBytes {
  size_t modes = 0;
  size_t scratch = 0;
  size_t blocks = 0;
};

template <class SidePlan>
SideBytes side_bytes(const SidePlan* side, int32_t items, int64_t item_block_bytes) {
  if (side == nullptr) return {};
  return {round_up(mode_bytes(*side, items, ModeStorage::kByRing), kAlignment),
          round_up(side->scratch_bytes(items), kAlignment), static_cast<size_t>(items * item_block_bytes)};
}

}  // namespace

SplitWorkspace::SplitWorkspace(const SplitPlan& plan, int32_t items, bool iterating, Carver& carver) {
  static_assert(kExchangeUnitBytes % kAlignment == 0);
  const SideBytes rings = side_bytes(plan.ring_side(), items, plan.exchange().ring_side_bytes());
  const SideBytes orders = side_bytes(plan.order_side(), items, plan.exchange().order_side_bytes());
  const auto own_block = static_cast<size_t>(items * plan.exchange().own_bytes());

  const bool scratch_first = orders.blocks >= own_block;
  const size_t ring_blocks_at = std::max(rings.modes, orders.blocks);
  const size_t order_modes_at = scratch_first ? std::max(orders.blocks, orders.scratch) : orders.blocks;
  const size_t order_modes_end = order_modes_at + orders.modes;
  const size_t order_scratch_at = scratch_first ? 0 : order_modes_end;
  const size_t own_block_at = std::max(ring_blocks_at + rings.blocks, order_modes_end);
  std::byte* const start =
      carver.take(std::max({own_block_at + own_block, rings.modes + rings.scratch, order_scratch_at + orders.scratch}));

  const auto at = [&](size_t offset) { return start == nullptr ? nullptr : start + offset; };
  ring_side = {at(0), at(rings.modes)};
  order_side = {at(order_modes_at), at(order_scratch_at)};
  exchange = {{ring_side.modes, at(ring_blocks_at)}, {order_side.modes, at(0)}, at(own_block_at)};
  if (iterating && plan.order_side() != nullptr) {
    iteration = LegendreIteration::take(*plan.order_side(), plan.order_side()->vectors, items, carver);
  }
}

}  // namespace healfft::core
