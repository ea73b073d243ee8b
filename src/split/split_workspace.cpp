#include "src/split/split_workspace.hpp"

#include <algorithm>

namespace healfft::core {
namespace {

template <class SidePlan>
size_t scratch_bytes_of(const SidePlan* side, int32_t items) {
  return side == nullptr ? 0 : side->scratch_bytes(items);
}

}  // namespace

SplitWorkspace::SplitWorkspace(const SplitPlan& plan, int32_t items, bool iterating, Carver& carver) {
  static_assert(kExchangeUnitBytes % kAlignment == 0);
  const size_t mode_bytes = plan.exchange().mode_bytes(items);
  const size_t block_bytes = plan.exchange().block_bytes(items);
  const size_t scratch_bytes =
      std::max({scratch_bytes_of(plan.ring_side(), items), scratch_bytes_of(plan.order_side(), items), block_bytes});
  modes = carver.take(mode_bytes);
  if (!iterating || !plan.iterates_with_lowpass()) {
    scratch = carver.take(scratch_bytes);
    if (iterating && plan.order_side() != nullptr) {
      legendre_iteration = LegendreIteration::take(*plan.order_side(), plan.vectors(), items, carver);
    }
    return;
  }

  const size_t estimate_bytes = std::max(mode_bytes, block_bytes);
  const auto take_from_scratch = [&](Carver meanwhile) {
    lowpass_iteration.spare_modes = meanwhile.take(estimate_bytes);
    if (plan.lowpass() != nullptr) lowpass_iteration.tables = plan.lowpass()->take_arrays(items, meanwhile);
    return meanwhile.bytes();
  };
  lowpass_iteration.lowpass = plan.lowpass();
  lowpass_iteration.mmax = Lowpass::last_unsettled_order(plan.spec(), plan.whole().geometry());
  lowpass_iteration.refined_modes = carver.take(estimate_bytes);
  scratch = carver.take(std::max(scratch_bytes, take_from_scratch(Carver())));
  take_from_scratch(Carver(scratch));
}

}  // namespace healfft::core
