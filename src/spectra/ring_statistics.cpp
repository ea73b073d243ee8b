// One number for each ring of a map.
#include "kernels/portable/spectra/kernel_set.hpp"
#include "src/spectra/batch_slices.hpp"
#include "src/spectra/map_operations.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {
namespace {

template <class Real, bool kXy>
RingStatisticKernel reduction_for_statistic(const RingSegments& segments) {
  const int32_t statistic = segments.statistic;
  if (statistic == HEALFFT_REDUCE_SUM || statistic == HEALFFT_REDUCE_MEAN || statistic == HEALFFT_REDUCE_COUNT ||
      statistic == HEALFFT_REDUCE_SUM_OF_SQUARES) {
    return SumRings<Real, kXy>{segments};
  }
  return FindRingExtremes<Real, kXy>{segments};
}

template <class Real>
RingStatisticKernel reduction_of(const RingSegments& segments) {
  return segments.map.order.is_xy() ? reduction_for_statistic<Real, true>(segments)
                                    : reduction_for_statistic<Real, false>(segments);
}

}  // namespace

void MapOperations::reduce_rings(healfft_stream stream, int32_t statistic, bool skip_unseen, const void* map, void* out,
                                 const healfft_call& call) const {
  static_assert(sizeof(double) == sizeof(int64_t));
  const Geometry& geometry = plan_.geometry();
  const ItemShape& shape = plan_.shapes().ring_statistics;
  const int64_t out_stride = shape.stride(call.out_stride);
  const MapView maps = map_view(plan_, {map, call.in_stride}, call);
  const auto make = plan_.spec().precision == Precision::kFloat ? reduction_of<float> : reduction_of<double>;
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    for (int32_t field = 0; field < shape.components; ++field) {
      MapView one = maps.from_item(first);
      one.fields = one.fields.select(field, 1);
      void* results = static_cast<int64_t*>(out) + first * out_stride + field * shape.component_elements;
      statistic_kernels_->run(stream, make({geometry.device_rings(), geometry.ring_total(), one, skip_unseen, statistic,
                                            results, out_stride, items}));
    }
  });
}

}  // namespace healfft::core
