// What the functions on HEALPix's pixels share.
#pragma once

#include "capi/checked_call.hpp"
#include "kernels/portable/pixels/real_fields.hpp"
#include "src/pixels/pixel_stage.hpp"

namespace healfft::capi {

inline const core::PixelStage& pixel_stage_of(const char* function, const healfft_plan* plan) {
  const core::PlanSpec& spec = dereference("plan", plan).spec();
  core::require(!spec.has(core::ArrayKind::kMaps) || core::PixelStage::suits(spec),
                "plan has a grid or a list of rings, but {} needs all rings of HEALPix", function);
  return plan->family<core::PixelStage>(function);
}

inline int64_t checked_count(int64_t count) {
  core::require(count >= 0 && count <= HEALFFT_MAX_PIXELS, "count = {} is outside 0 ... {}", count, HEALFFT_MAX_PIXELS);
  return count;
}

// The plan's components, with another number of elements in each.
inline core::ItemShape with_elements(const core::Plan& plan, int64_t count) {
  return {plan.shapes().map.components, count, plan.shapes().map.reals_per_element};
}

// `stride` is that of a call.
inline core::RealFields real_fields(const core::PlanSpec& spec, const core::ItemShape& shape, void* data,
                                    int64_t stride, bool accumulate = false) {
  return {.array = {data, spec.precision, accumulate},
          .item_stride = shape.stride(stride) * shape.reals_per_element,
          .field_stride = spec.is_complex() ? 1 : shape.component_elements,
          .step = shape.reals_per_element,
          .per_item = spec.real_fields(),
          .first_spin = spec.first_spin_field()};
}

inline bool accumulates(const healfft_call& call) { return (call.flags & HEALFFT_ACCUMULATE) != 0; }

}  // namespace healfft::capi
