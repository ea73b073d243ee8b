// Sizes and indices that need no plan.
#include <algorithm>
#include <cstdlib>
#include <numbers>

#include "capi/barrier.hpp"
#include "capi/descriptions.hpp"
#include "capi/grids.hpp"
#include "capi/options.hpp"
#include "src/grid/healpix_grid.hpp"
#include "src/grid/order_list.hpp"
#include "src/grid/ring_weights.hpp"
#include "src/grid/shapes.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

int64_t reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, const char* name, int64_t pixel) {
  const int32_t side = checked_nside(nside);
  require_orderable(side, checked_ordering("in_ordering", in_ordering));
  require_orderable(side, checked_ordering("out_ordering", out_ordering));
  require(pixel >= 0 && pixel < pixel_count(side), "{} = {} is outside 0 ... {}", name, pixel, pixel_count(side) - 1);
  return reordered_pixel(side, PixelOrder::of(in_ordering, side), PixelOrder::of(out_ordering, side), pixel);
}

int64_t alm_index(const PlanSpec& spec, int32_t l, int32_t m) {
  if (spec.orders.empty()) return whole_alm_layout(spec).index(l, m, std::abs(m));
  require(std::ranges::binary_search(spec.orders, m), "m = {} is not one of the orders", m);
  const OrderList orders(spec);
  const AlmLayout layout = orders.layout_on_host();
  return layout.index(l, m, layout.orders.column(m));
}

ItemShape shape_of(const PlanSpec& spec, const Shapes& shapes, int32_t array) {
  const auto require_array = [&](bool is_there, const char* name) {
    require(is_there, "{} has no {} (array = {}, transform = {})", spec.facts().name, name, array,
            spec.facts().transform);
  };
  switch (checked_choice("array", array, HEALFFT_ARRAY_WEIGHT_TABLE)) {
    case HEALFFT_ARRAY_FORWARD_IN:
      require_array(spec.facts().forward_input != ArrayKind::kNone, "maps");
      return shapes.forward_input;
    case HEALFFT_ARRAY_FORWARD_OUT:
      return shapes.forward_output;
    case HEALFFT_ARRAY_MAPS:
    case HEALFFT_ARRAY_RING_STATISTICS:
      require_array(spec.has(ArrayKind::kMaps), "maps");
      return array == HEALFFT_ARRAY_MAPS ? shapes.map : shapes.ring_statistics;
    case HEALFFT_ARRAY_WEIGHT_TABLE:
      require_array(spec.has(ArrayKind::kMaps), "maps");
      require_healpix("a table of pixel weights", spec);
      return shapes.weight_table;
    default:
      require_array(spec.has(ArrayKind::kCoefficients), "coefficients");
      if (array == HEALFFT_ARRAY_COEFFICIENTS) return shapes.alm;
      return array == HEALFFT_ARRAY_SPECTRA ? shapes.spectra : shapes.beam;
  }
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_pixel_count(int64_t nside, int64_t* count) {
  return guarded([&] { dereference("count", count) = pixel_count(checked_nside(nside)); });
}

HEALFFT_EXPORT healfft_status healfft_ring_info(int64_t nside, int64_t ring, healfft_ring* info) {
  return guarded([&] {
    const int32_t side = checked_nside(nside);
    const int32_t number = checked_range("ring", ring, 1, ring_count(side));
    const int32_t length = 4 * ring_quarter(side, number);
    const long double theta = healpix_latitude(side, number).colatitude();
    dereference("info", info) = {
        ring_first_pixel(side, number), length,
        static_cast<double>(number <= 2 * side ? theta : std::numbers::pi_v<long double> - theta),
        ring_is_shifted(side, number) ? std::numbers::pi / length : 0.0};
  });
}

HEALFFT_EXPORT healfft_status healfft_ring_to_nested(int64_t nside, int64_t ring_pixel, int64_t* nested_pixel) {
  return guarded([&] {
    dereference("nested_pixel", nested_pixel) =
        reorder_pixel(nside, HEALFFT_ORDER_RING, HEALFFT_ORDER_NESTED, "ring_pixel", ring_pixel);
  });
}

HEALFFT_EXPORT healfft_status healfft_nested_to_ring(int64_t nside, int64_t nested_pixel, int64_t* ring_pixel) {
  return guarded([&] {
    dereference("ring_pixel", ring_pixel) =
        reorder_pixel(nside, HEALFFT_ORDER_NESTED, HEALFFT_ORDER_RING, "nested_pixel", nested_pixel);
  });
}

HEALFFT_EXPORT healfft_status healfft_reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering,
                                                    int64_t in_pixel, int64_t* out_pixel) {
  return guarded([&] {
    dereference("out_pixel", out_pixel) = reorder_pixel(nside, in_ordering, out_ordering, "in_pixel", in_pixel);
  });
}

HEALFFT_EXPORT healfft_status healfft_ring_weights(int64_t nside, double* weights) {
  return guarded([&] {
    double* out = &dereference("weights", weights);
    const std::vector<double> values = ring_weights(checked_nside(nside));
    std::copy(values.begin(), values.end(), out);
  });
}

HEALFFT_EXPORT healfft_status healfft_alm_count(const healfft_plan_desc* desc, int64_t* count) {
  return guarded([&] { dereference("count", count) = OrderList(read_alm_desc(desc)).layout_on_host().size(); });
}

HEALFFT_EXPORT healfft_status healfft_alm_index(const healfft_plan_desc* desc, int64_t l, int64_t m, int64_t* index) {
  return guarded([&] {
    const PlanSpec spec = read_alm_desc(desc);
    const int32_t degree = checked_range("l", l, 0, spec.lmax);
    const int32_t highest = std::min(degree, spec.mmax);
    const int32_t order = checked_range("m", m, spec.is_complex() ? -highest : 0, highest);
    dereference("index", index) = alm_index(spec, degree, order);
  });
}

HEALFFT_EXPORT healfft_status healfft_array_shape(const healfft_plan_desc* desc, int32_t array, healfft_shape* shape) {
  return guarded([&] {
    const PlanSpec spec = read_plan_desc(desc);
    const Shapes shapes(spec, OrderList(spec).layout_on_host());
    const ItemShape item = shape_of(spec, shapes, array);
    dereference("shape", shape) = {item.components, item.rows,
                                   item.component_elements / std::max<int64_t>(item.rows, 1), item.reals_per_element};
  });
}
