#include "src/transform/sht_plan.hpp"

#include <algorithm>
#include <utility>

#include "src/transform/sht_sequence.hpp"

namespace healfft::core {
namespace {

// One pass has both sides, so the modes stay where they are.
struct UnsplitSides {
  const TwoStagePlan& plan;
  Pass pass;

  template <class Work>
  void on_orders(Work work) const {
    work(plan.orders(), pass);
  }
  std::byte* modes() const { return pass.arrays.modes; }
  void read_maps(const Operation& operation) const {
    plan.rings().to_modes(pass, operation.maps(plan), pass.modes(), operation.weighting());
  }
  void write_maps(std::byte* from, const Operation& operation) const {
    plan.rings().to_maps(pass, pass.modes_at(from), operation.maps(plan), operation.weighting());
  }
  void alias(std::byte* memory, int32_t mmax) const { plan.rings().alias(pass, pass.modes_at(memory), mmax); }
};

}  // namespace

// The sides are idle while the low-pass runs, so it shares their scratch.
struct ShtPlan::LowpassArrays {
  LowpassArrays(const ShtPlan& plan, int32_t items, Carver& carver) {
    pass.modes = carver.take(mode_bytes(plan, items, pass.storage));
    Carver lasting;
    Carver meanwhile;
    LowpassIteration::take(plan, *plan.lowpass_, items, lasting, meanwhile);
    pass.scratch = carver.take(std::max(plan.scratch_bytes(items, pass.storage), meanwhile.bytes()));
    meanwhile = Carver(pass.scratch);
    iteration = LowpassIteration::take(plan, *plan.lowpass_, items, carver, meanwhile);
  }

  PassArrays pass;
  LowpassIteration iteration;
};

ShtPlan::ShtPlan(const PlanSpec& given)
    : TwoStagePlan(given), items_per_pass_(items_that_fit(*this, orders().item_bytes())) {
  if (!Lowpass::suits(spec(), geometry(), orders().multiply_adds())) return;
  lowpass_ = plan_part([&](const KernelLoader& loader, Backend& backend) {
    auto kernels = loader.load_lowpass_kernels();
    return kernels ? std::make_unique<Lowpass>(spec(), geometry(), std::move(kernels), backend) : nullptr;
  });
}

Paths ShtPlan::paths(int32_t items) const {
  Paths paths = TwoStagePlan::paths(items);
  if (lowpass_) {
    paths.lowpass_levels = lowpass_->levels();
    paths.lowpass_slabs = lowpass_->slabs();
  }
  return paths;
}

PassArrays ShtPlan::take_arrays(const healfft_call& /*call*/, int32_t items, Carver& carver) const {
  const ModeStorage storage = orders().quickest_storage();
  return {carver.take(mode_bytes(*this, items, storage)), carver.take(scratch_bytes(items, storage)), storage};
}

void ShtPlan::synthesize(const Pass& pass, const healfft_call& /*call*/, const AlmViews& alm,
                         const MapView& maps) const {
  orders().to_modes(pass, alm, pass.modes(), Weighting::kNone);
  rings().to_maps(pass, pass.modes(), maps);
}

void ShtPlan::synthesize_adjoint(const Pass& pass, const healfft_call& /*call*/, const MapView& maps,
                                 const AlmViews& alm) const {
  rings().to_modes(pass, maps, pass.modes());
  orders().to_alm(pass, pass.modes(), alm, Weighting::kNone);
}

size_t ShtPlan::pass_workspace_bytes(const healfft_call& call, int32_t items) const {
  Carver plain;
  take_arrays(call, items, plain);
  if (call.iterations == 0) return plain.bytes();
  if (!lowpass_) {
    LegendreIteration::take(*this, vectors(), items, plain);
    return plain.bytes();
  }
  Carver iterating;
  const LowpassArrays sizing(*this, items, iterating);
  return std::max(plain.bytes(), iterating.bytes());
}

void ShtPlan::run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const {
  const auto sides_in = [&](const PassArrays& arrays) { return UnsplitSides{*this, {*this, stream, items, arrays}}; };
  if (operation.iterates() && lowpass_) {
    const LowpassArrays arrays(*this, items, carver);
    return iterate_with_lowpass(sides_in(arrays.pass), operation, arrays.iteration);
  }
  const UnsplitSides sides = sides_in(take_arrays(operation.call, items, carver));
  if (!operation.iterates()) return run_sht(sides, operation);
  iterate_with_legendre_passes(sides, operation, LegendreIteration::take(*this, vectors(), items, carver));
}

}  // namespace healfft::core
