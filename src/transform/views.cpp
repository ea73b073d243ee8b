#include "src/transform/views.hpp"

#include <cstdlib>

namespace healfft::core {
namespace {

// A complex field is one stored component in a caller's array, and a pair in the library's own.
AlmView view_of(const Plan& plan, const Fields& fields, const AlmLayout& layout, WindScale scale) {
  const PlanSpec& spec = plan.spec();
  Packing packing = spec.is_gradient() ? Packing::kGradient : Packing::kPair;
  if (spec.real_fields() == 1) packing = Packing::kScalar;
  if (layout.both_signs) packing = Packing::kComplex;
  return {.fields = fields,
          .layout = layout,
          .packing = packing,
          .spin = spec.spin,
          .abs_spin = std::abs(spec.spin),
          .first_spin_component = spec.field == HEALFFT_FIELD_TQU ? 1 : 0,
          .wind_factors = plan.wind_factors(scale)};
}

AlmLayout vector_layout(const Plan& plan) {
  AlmLayout layout = plan.geometry().alm_layout();
  layout.kind = HEALFFT_ALM_REAL_PACKED;
  layout.both_signs = false;
  return layout;
}

int32_t vector_components(const PlanSpec& spec) { return spec.is_complex() ? 2 : spec.alm_components(); }

}  // namespace

Fields batch_fields(const PlanSpec& spec, const ItemShape& shape, const Batch& batch) {
  // Stages write only through the views of outputs.
  const RealArray array{const_cast<void*>(batch.data), spec.precision, batch.accumulate};
  return {array, shape.stride(batch.stride) * shape.reals_per_element, shape.component_reals(), shape.components};
}

MapView map_view(const Plan& plan, const Batch& batch, const healfft_call& call) {
  const PlanSpec& spec = plan.spec();
  const ItemShape shape = plan.call_shapes(call).map;
  MapView view;
  view.fields = batch_fields(plan, shape, batch);
  if (spec.is_complex()) {
    view.fields.components = 2;
    view.fields.component_stride = 1;
    view.pixel_stride = 2;
  }
  view.factors.array = {const_cast<void*>(call.pixel_factors), spec.precision};
  if (call.pixel_factors != nullptr && (call.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) != 0) {
    view.factors.components = shape.components;
    view.factors.component_stride = shape.component_elements;
  }
  view.order = plan.geometry().grid().order;
  return view;
}

AlmView alm_view(const Plan& plan, const Batch& batch, const healfft_call& call, WindScale scale) {
  const AlmView view = view_of(plan, batch_fields(plan, plan.shapes().alm, batch), plan.geometry().alm_layout(), scale);
  return with_l_factors(plan, view, call.l_factors, call.flags);
}

int64_t coefficient_vector_size(const Plan& plan) {
  return vector_layout(plan).size() * vector_components(plan.spec());
}

AlmView coefficient_vector_view(const Plan& plan, void* vector, bool accumulate) {
  const AlmLayout layout = vector_layout(plan);
  const Fields fields{{vector, plan.spec().arithmetic(), accumulate},
                      coefficient_vector_size(plan),
                      layout.size(),
                      vector_components(plan.spec())};
  return view_of(plan, fields, layout, WindScale::kUnit);
}

AlmView with_l_factors(const Plan& plan, AlmView view, const double* factors, uint32_t flags) {
  const bool each = (flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0 && plan.spec().alm_components() > 1;
  view.factors = factors;
  view.factor_stride = each ? plan.spec().lmax + 1 : 0;
  return view;
}

}  // namespace healfft::core
