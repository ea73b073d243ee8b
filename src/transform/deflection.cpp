#include "src/transform/deflection.hpp"

#include <algorithm>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

void deflect(const Plan& plan, healfft_stream stream, const void* deflection, double* positions, double* rotations,
             const healfft_call& call) {
  const Geometry& geometry = plan.geometry();
  const DeflectionShapes shapes(plan.shapes().map.component_elements);
  const Fields from = batch_fields(plan, shapes.deflection, {deflection, call.in_stride});
  const Fields places{{positions}, shapes.positions.stride(call.out_stride), 1, 1};
  const Fields turns{{rotations}, rotations == nullptr ? 0 : shapes.rotations.elements()};
  constexpr int64_t kMostItems = kMaxFields / 2;
  for (int64_t first = 0; first < call.batch; first += kMostItems) {
    const auto items = static_cast<int32_t>(std::min(call.batch - first, kMostItems));
    plan.grid_kernels().run(stream, Deflect{geometry.device_rings(),
                                            geometry.device_angles(),
                                            {geometry.ring_total(), geometry.longest_ring()},
                                            geometry.grid().order,
                                            from.from_item(first),
                                            places.from_item(first),
                                            turns.from_item(first),
                                            items});
    const MapView both_angles{.fields = places.from_item(first).select(0, 2), .pixel_stride = 2};
    plan.grid_kernels().run(stream, ClearHoles{geometry.holes(), both_angles, 2 * items});
    if (rotations != nullptr)
      plan.grid_kernels().run(stream, ClearHoles{geometry.holes(), {turns.from_item(first)}, items});
  }
}

}  // namespace healfft::core
