#include "src/transform/iteration.hpp"

#include "src/transform/views.hpp"

namespace healfft::core {

LegendreIteration LegendreIteration::take(const Plan& plan, const VectorAlgebra& vectors, int32_t items,
                                          Carver& carver) {
  const size_t bytes = real_bytes(plan.spec().arithmetic()) * items * coefficient_vector_size(plan);
  return {&vectors, carver.take(bytes), carver.take(bytes)};
}

AlmViews LegendreIteration::first(const Pass& pass) const {
  return AlmViews::of(coefficient_vector_view(pass.plan, first_estimate));
}

AlmViews LegendreIteration::latest(const Pass& pass) const {
  return AlmViews::of(coefficient_vector_view(pass.plan, latest_estimate));
}

void LegendreIteration::copy(const Pass& pass, const AlmViews& from, const AlmViews& to) const {
  vectors->copy(pass.stream, from, to, pass.items);
}

void LegendreIteration::correct(const OrderSide& orders, const Pass& pass, bool is_first) const {
  const int64_t size = pass.items * coefficient_vector_size(pass.plan);
  const Precision arithmetic = pass.plan.spec().arithmetic();
  vectors->combine(pass.stream, is_first ? 2 : 1, {{first_estimate, arithmetic}, size}, is_first ? 0 : 1,
                   {latest_estimate, arithmetic});
  orders.to_alm(pass, pass.modes(), AlmViews::of(coefficient_vector_view(pass.plan, latest_estimate, true)),
                Weighting::kCorrection);
}

LowpassIteration LowpassIteration::take(const Plan& plan, const Lowpass& lowpass, int32_t items, Carver& carver,
                                        Carver& meanwhile) {
  const size_t bytes = mode_bytes(plan, items, ModeStorage::kByRing);
  return {&lowpass, Lowpass::last_unsettled_order(plan.spec(), plan.geometry()), carver.take(bytes),
          meanwhile.take(bytes), lowpass.take_arrays(items, meanwhile)};
}

void LowpassIteration::step(const Pass& pass, std::byte* estimate, std::byte* next, bool is_adjoint) const {
  lowpass->iterate(
      pass.stream, tables,
      {pass.modes().array, pass.modes_at(estimate).array, pass.modes_at(next).array, pass.items, is_adjoint});
}

void LowpassIteration::finish(const Pass& pass) const {
  lowpass->copy_settled(pass.stream, pass.modes().array, pass.modes_at(refined_modes).array, pass.fields());
}

}  // namespace healfft::core
