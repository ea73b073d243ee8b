#include "src/split/split_operators.hpp"

#include <algorithm>

#include "src/split/split_sides.hpp"
#include "src/transform/sht_sequence.hpp"

namespace healfft::core {
namespace {

int32_t items_in_pass(const SplitPlan& plan, int64_t items_left) {
  return static_cast<int32_t>(std::min<int64_t>(items_left, plan.items_per_pass()));
}

}  // namespace

size_t operator_workspace_bytes(const SplitPlan& plan, const healfft_call& call) {
  if (call.batch == 0) return 0;
  Carver carver;
  const SplitWorkspace sizing(plan, items_in_pass(plan, call.batch), call.iterations > 0, carver);
  return carver.bytes();
}

void apply(const SplitPlan& plan, const Link& link, Operation operation, void* workspace, std::span<int32_t> counts) {
  const healfft_call& call = operation.call;
  for (; operation.first_item < call.batch; operation.first_item += plan.items_per_pass()) {
    const int32_t items = items_in_pass(plan, call.batch - operation.first_item);
    Carver carver(workspace);
    const SplitSides sides{plan, link, items, {plan, items, call.iterations > 0, carver}, counts};
    if (!operation.iterates()) {
      run_sht(sides, operation);
    } else if (plan.iterates_with_lowpass()) {
      iterate_with_lowpass(sides, operation, sides.workspace.lowpass_iteration);
    } else {
      iterate_with_legendre_passes(sides, operation, sides.workspace.legendre_iteration);
    }
  }
}

}  // namespace healfft::core
