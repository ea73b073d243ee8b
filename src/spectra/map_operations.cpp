#include "src/spectra/map_operations.hpp"

#include <algorithm>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/spectra/batch_slices.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

void MapOperations::mark_unseen(healfft_stream stream, const void* map, void* out, uint8_t* mask,
                                const healfft_call& call) const {
  const ItemShape& shape = plan_.shapes().map;
  const Fields from = batch_fields(plan_, shape, {map, call.in_stride});
  const Fields to = batch_fields(plan_, shape, {out, call.out_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    uint8_t* bytes = mask == nullptr ? nullptr : mask + first * shape.reals();
    kernels_->run(stream, MarkUnseen{from.from_item(first), to.from_item(first), bytes, shape.reals(), items,
                                     plan_.geometry().holes(), shape.component_elements, shape.reals_per_element});
  });
}

void MapOperations::expand_pixel_weights(healfft_stream stream, const double* table, void* factors,
                                         const healfft_call& call) const {
  const Geometry& geometry = plan_.geometry();
  const Fields tables{{const_cast<double*>(table)}, plan_.shapes().weight_table.stride(call.in_stride)};
  const Fields out = batch_fields(plan_, pixel_factor_shape(), {factors, call.out_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, ExpandPixelWeights{geometry.device_rings(),
                                             {geometry.ring_total(), geometry.longest_ring()},
                                             plan_.spec().nside,
                                             tables.from_item(first),
                                             out.from_item(first),
                                             geometry.grid().order,
                                             items});
  });
}

void MapOperations::deflect(healfft_stream stream, const void* deflection, double* positions, double* rotations,
                            const healfft_call& call) const {
  const Geometry& geometry = plan_.geometry();
  const DeflectionShapes shapes(plan_.shapes().map.component_elements);
  const Fields from = batch_fields(plan_, shapes.deflection, {deflection, call.in_stride});
  const Fields places{{positions}, shapes.positions.stride(call.out_stride), 1, 1};
  const Fields turns{{rotations}, rotations == nullptr ? 0 : shapes.rotations.elements()};
  const double hole = (call.flags & HEALFFT_UNSEEN_HOLES) != 0 ? HEALFFT_UNSEEN : 0;
  constexpr int64_t kMostItems = kMaxFields / 2;
  for (int64_t first = 0; first < call.batch; first += kMostItems) {
    const auto items = static_cast<int32_t>(std::min(call.batch - first, kMostItems));
    kernels_->run(stream, Deflect{geometry.device_rings(),
                                  geometry.device_angles(),
                                  {geometry.ring_total(), geometry.longest_ring()},
                                  geometry.grid().order,
                                  from.from_item(first),
                                  places.from_item(first),
                                  turns.from_item(first),
                                  items});
    const MapView both_angles{.fields = places.from_item(first).select(0, 2), .pixel_stride = 2};
    kernels_->run(stream, ClearHoles{geometry.holes(), both_angles, 2 * items, hole});
    if (rotations != nullptr) kernels_->run(stream, ClearHoles{geometry.holes(), {turns.from_item(first)}, items});
  }
}

void MapOperations::deflect_derivative(healfft_stream stream, bool is_adjoint, const void* deflection, const void* in,
                                       void* out, const healfft_call& call) const {
  const int64_t pixels = plan_.shapes().map.component_elements;
  const DeflectionShapes shapes(pixels);
  const Batch from{in, call.in_stride};
  const Batch to{out, call.out_stride};
  const Fields steps = batch_fields(plan_, shapes.deflection, is_adjoint ? to : from);
  const Fields motions = batch_fields(plan_, shapes.motion, is_adjoint ? from : to);
  const Fields& result = is_adjoint ? steps : motions;
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream,
                  DeflectDerivative{batch_fields(plan_, shapes.deflection, {deflection}), steps.from_item(first),
                                    motions.from_item(first), pixels, is_adjoint, items});
    kernels_->run(stream, ClearHoles{plan_.geometry().holes(), {result.from_item(first)}, items * result.components});
  });
}

void MapOperations::rotate_values(healfft_stream stream, int32_t spin, const ItemShape& shape, const void* angles,
                                  const void* in, void* out, const healfft_call& call) const {
  const RealArray turns{const_cast<void*>(angles), plan_.spec().precision};
  const Fields from = batch_fields(plan_, shape, {in, call.in_stride});
  const Fields to = batch_fields(plan_, shape, {out, call.out_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(
        stream, RotateValues{turns, from.from_item(first), to.from_item(first), shape.component_elements, spin, items});
  });
}

}  // namespace healfft::core
