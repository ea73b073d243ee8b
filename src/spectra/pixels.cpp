#include "src/spectra/pixels.hpp"

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/spectra/batch_slices.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

void mark_unseen(const Plan& plan, healfft_stream stream, const void* map, void* out, uint8_t* mask,
                 const healfft_call& call) {
  const ItemShape& shape = plan.shapes().map;
  const Fields from = batch_fields(plan, shape, {map, call.in_stride});
  const Fields to = batch_fields(plan, shape, {out, call.out_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    uint8_t* bytes = mask == nullptr ? nullptr : mask + first * shape.reals();
    plan.grid_kernels().run(stream,
                            MarkUnseen{from.from_item(first), to.from_item(first), bytes, shape.reals(), items,
                                       plan.geometry().holes(), shape.component_elements, shape.reals_per_element});
  });
}

ItemShape pixel_weight_table_shape(const Plan& plan) {
  const int32_t nside = plan.spec().nside;
  return {1, ExpandPixelWeights::entries_before(nside, 2 * nside + 1)};
}

ItemShape pixel_factor_shape(const Plan& plan) { return {1, plan.shapes().map.component_elements}; }

void expand_pixel_weights(const Plan& plan, healfft_stream stream, const double* table, void* factors,
                          const healfft_call& call) {
  const Geometry& geometry = plan.geometry();
  const Fields tables{{const_cast<double*>(table)}, pixel_weight_table_shape(plan).stride(call.in_stride)};
  const Fields out = batch_fields(plan, pixel_factor_shape(plan), {factors, call.out_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    plan.grid_kernels().run(stream, ExpandPixelWeights{geometry.device_rings(),
                                                       {geometry.ring_total(), geometry.longest_ring()},
                                                       plan.spec().nside,
                                                       tables.from_item(first),
                                                       out.from_item(first),
                                                       geometry.grid().order,
                                                       items});
  });
}

}  // namespace healfft::core
