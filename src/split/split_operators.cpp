#include "src/split/split_operators.hpp"

#include <algorithm>

#include "src/split/split_workspace.hpp"
#include "src/transform/sht_sequence.hpp"

namespace healfft::core {
namespace {

struct SplitSides {
  const SplitPlan& plan;
  const Link& link;
  int32_t items;
  SplitWorkspace workspace;
  std::span<int32_t> counts;

  template <class Work>
  void on_orders(Work work) const {
    on(plan.order_side(), workspace.order_side, work);
  }
  std::byte* modes() const { return workspace.order_side.modes; }

  void read_maps(const Operation& operation) const {
    on_rings([&](const RingSide& rings, const Pass& pass) {
      rings.to_modes(pass, operation.maps(pass.plan), pass.modes());
    });
    cross(true, modes());
  }

  void write_maps(std::byte* from, const Operation& operation) const {
    cross(false, from);
    on_rings(
        [&](const RingSide& rings, const Pass& pass) { rings.to_maps(pass, pass.modes(), operation.maps(pass.plan)); });
  }

  void alias(std::byte* memory) const {
    cross(false, memory);
    on_rings([&](const RingSide& rings, const Pass& pass) { rings.alias(pass, pass.modes()); });
    cross(true, memory);
  }

  template <class Work>
  void on_rings(Work work) const {
    on(plan.ring_side(), workspace.ring_side, work);
  }

  template <class SidePlan, class Work>
  void on(const SidePlan* own, const PassArrays& arrays, Work work) const {
    if (own != nullptr) link.agreement().attempt([&] { work(own->side, Pass{*own, link.stream(), items, arrays}); });
  }

  void cross(bool to_orders, std::byte* order_side_modes) const {
    ExchangeArrays arrays = workspace.exchange;
    arrays.order_side.modes = order_side_modes;
    plan.exchange().cross(link, to_orders, arrays, items, counts);
  }
};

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
    operation.iterates() ? iterate_with_legendre_passes(sides, operation, sides.workspace.iteration)
                         : run_sht(sides, operation);
  }
}

}  // namespace healfft::core
