#include "src/transform/order_limits.hpp"

#include <algorithm>
#include <vector>

#include "kernels/portable/grid/kernel_set.hpp"

namespace healfft::core {
namespace {

LimitedRing limited_ring(const Plan& plan, const GridSpec& grid, const Ring& ring) {
  const std::vector<int32_t>& orders = plan.geometry().order_list();
  const auto columns_up_to = [&](int32_t m) {
    return std::min(ring.columns, static_cast<int32_t>(std::ranges::upper_bound(orders, m) - orders.begin()));
  };
  int32_t dropped = grid.mmaxes.empty() ? ring.columns : columns_up_to(grid.mmaxes[ring.number]);
  int32_t nyquist = dropped;
  if (grid.drops_aliases) {
    dropped = std::min(dropped, columns_up_to(ring.length / 2));
    nyquist = std::min(dropped, columns_up_to((ring.length - 1) / 2));
  }
  return {ring, plan.spec().owns_modes() ? nyquist : 0, nyquist, dropped};
}

}  // namespace

OrderLimits::OrderLimits(Plan& plan, const Kernels<GridKernel>& kernels) : kernels_(kernels) {
  const std::optional<GridSpec>& grid = plan.spec().grid;
  if (!grid) return;
  std::vector<LimitedRing> rings;
  bool changes_any = false;
  for (const Ring& ring : plan.geometry().rings()) {
    const LimitedRing limited = limited_ring(plan, *grid, ring);
    if (limited.first < ring.columns) rings.push_back(limited);
    changes_any = changes_any || limited.nyquist < ring.columns;
    most_columns_ = std::max(most_columns_, ring.columns - limited.first);
  }
  if (!changes_any) return;
  ring_count_ = static_cast<int32_t>(rings.size());
  rings_ = plan.plan_part([&](const KernelLoader& /*loader*/, Backend& backend) { return backend.upload(rings); });
}

void OrderLimits::apply(const Pass& pass, const Fields& from, const Fields& to, Weighting weighting) const {
  if (!change_any_mode()) return;
  kernels_.run_in<DropOrders>(pass.plan.spec().arithmetic(), pass.stream, rings_,
                              RowTasks<256>{ring_count_, most_columns_}, pass.view_of(from), pass.view_of(to),
                              pass.fields(), weighting == Weighting::kNone);
}

}  // namespace healfft::core
