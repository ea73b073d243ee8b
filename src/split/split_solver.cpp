#include "src/split/split_solver.hpp"

#include "src/split/split_sides.hpp"

namespace healfft::core {
namespace {

SolverPlans solver_plans_of(const SplitPlan& plan) {
  return {plan.whole(), plan.vectors(), plan.ring_side(), plan.order_side()};
}

class SplitSynthesis final : public Synthesis {
 public:
  explicit SplitSynthesis(const SplitSides& sides) : sides_(sides) {}

  void apply(const AlmViews& alm, const MapView& maps) const override {
    check_ranks();
    sides_.on_orders(
        [&](const OrderSide& orders, const Pass& pass) { orders.to_modes(pass, alm, pass.modes(), Weighting::kNone); });
    sides_.write_maps(sides_.modes(), ViewedMaps{maps});
  }

  void apply_adjoint(const MapView& maps, const AlmViews& alm) const override {
    check_ranks();
    sides_.read_maps(ViewedMaps{maps});
    sides_.on_orders(
        [&](const OrderSide& orders, const Pass& pass) { orders.to_alm(pass, pass.modes(), alm, Weighting::kNone); });
  }

  long double total_over_ranks(long double own) const override {
    check_ranks();
    sides_.link.agreement().take_sum({&own, 1});
    return own;
  }

  void check_ranks() const override { sides_.link.finish(); }

 private:
  struct ViewedMaps {
    static Weighting weighting() { return Weighting::kNone; }
    const MapView& view;

    const MapView& maps(const Plan& /*plan*/) const { return view; }
  };

  const SplitSides& sides_;
};

}  // namespace

size_t solve_workspace_bytes(const SplitPlan& plan, const healfft_call& call) {
  if (call.batch == 0) return 0;
  Carver carver;
  const SplitWorkspace sizing(plan, 1, false, carver);
  reserve_solver_arrays(solver_plans_of(plan), call, carver);
  return carver.bytes();
}

void solve(const SplitPlan& plan, const Link& link, const SolveJob& job, void* workspace, std::span<int32_t> counts) {
  Carver carver(workspace);
  const SplitSides sides{plan, link, 1, {plan, 1, false, carver}, counts};
  solve(solver_plans_of(plan), SplitSynthesis(sides), job, carver);
}

}  // namespace healfft::core
