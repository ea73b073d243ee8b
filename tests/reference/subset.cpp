#include "reference/subset.h"

#include "reference/grid.h"

namespace healfft_test::reference {
namespace {

// Neighbouring scalars of the whole array.
struct Run {
  int64_t first;
  int64_t count;
};

Shape shape_of(const Spec& spec, Side side) { return side == Side::kMap ? map_shape(spec) : coefficient_shape(spec); }

std::vector<Run> pixel_runs(const Spec& spec) {
  const int64_t scalars = map_shape(spec).element_scalars;
  if (spec.rings.empty()) return {{0, scalars * spec.pixel_count()}};
  std::vector<Run> runs;
  for (const int64_t number : spec.own_rings()) {
    const Ring ring = ring_of(spec.nside, number);
    runs.push_back({scalars * ring.first_pixel, scalars * ring.pixel_count});
  }
  return runs;
}

std::vector<Run> mode_runs(const Spec& spec) {
  const Spec whole = without_subsets(spec);
  const int64_t row = 2 * whole.modes_per_ring();
  std::vector<Run> runs;
  for (const int64_t ring : spec.own_rings()) {
    if (spec.orders.empty()) runs.push_back({(ring - 1) * row, row});
    for (const int64_t m : spec.orders) runs.push_back({mode_scalar(whole, 0, ring, m), 2});
  }
  return runs;
}

std::vector<Run> alm_runs(const Spec& spec) {
  if (spec.orders.empty()) return {{0, coefficient_shape(spec).component_scalars()}};
  std::vector<Run> runs;
  for (const int64_t m : spec.orders) {
    const int64_t scalars = m == 0 && spec.layout == HEALFFT_ALM_REAL_PACKED ? 1 : 2;
    runs.push_back({alm_scalar(without_subsets(spec), 0, m, m), scalars * (spec.lmax + 1 - m)});
  }
  return runs;
}

// Calls visit(position in the whole array) for each of the subset's scalars, in order.
template <class Visit>
void for_each_position(const Spec& spec, Side side, Visit visit) {
  const bool is_map = side == Side::kMap;
  const bool is_modes = spec.transform == (is_map ? HEALFFT_TRANSFORM_LEGENDRE : HEALFFT_TRANSFORM_RING_FFT);
  const std::vector<Run> runs = (is_modes ? mode_runs : is_map ? pixel_runs : alm_runs)(spec);
  const Shape whole = shape_of(without_subsets(spec), side);
  for (int64_t component = 0; component < whole.components; ++component) {
    for (const Run& run : runs) {
      for (int64_t i = 0; i < run.count; ++i) visit(component * whole.component_scalars() + run.first + i);
    }
  }
}

}  // namespace

Spec without_subsets(Spec spec) {
  spec.rings = spec.orders = {};
  return spec;
}

Values embedded(const Spec& spec, Side side, View own) {
  Values whole(shape_of(without_subsets(spec), side).scalars());
  size_t next = 0;
  for_each_position(spec, side, [&](int64_t position) { whole[position] = own[next++]; });
  return whole;
}

Values own_part(const Spec& spec, Side side, View whole) {
  Values own;
  for_each_position(spec, side, [&](int64_t position) { own.push_back(whole[position]); });
  return own;
}

}  // namespace healfft_test::reference
