#include "src/grid/shapes.hpp"

#include "kernels/portable/grid/healpix.hpp"
#include "kernels/portable/grid/pixel_sweeps.hpp"

namespace healfft::core {
namespace {

struct MapSize {
  int64_t rings;
  int64_t pixels;
};

MapSize map_size(const PlanSpec& spec) {
  if (!spec.has(ArrayKind::kMaps) && !spec.has(ArrayKind::kRingModes)) return {0, 0};
  if (spec.grid && spec.rings.empty()) return {spec.grid->ring_count(), spec.grid->pixels};
  if (spec.rings.empty()) return {ring_count(spec.nside), pixel_count(spec.nside)};
  int64_t pixels = 0;
  for (const int32_t ring : spec.rings) {
    pixels += spec.grid ? spec.grid->lengths[ring] : 4 * ring_quarter(spec.nside, ring);
  }
  return {std::ssize(spec.rings), pixels};
}

}  // namespace

Shapes::Shapes(const PlanSpec& spec, const AlmLayout& layout) {
  const auto [rings, pixels] = map_size(spec);
  const int64_t mode_columns = spec.is_complex() ? 2 * (spec.mmax + 1) : layout.orders.count;
  const int32_t components = spec.alm_components();
  map = {spec.map_components(), pixels, spec.is_complex() ? 2 : 1};
  modes = {spec.map_components(), rings * mode_columns, 2, rings};
  alm = {components, layout.size(), layout.reals_per_element(), layout.kind == HEALFFT_ALM_DENSE ? spec.lmax + 1 : 0};
  const auto shape_of = [&](ArrayKind array) {
    if (array == ArrayKind::kCoefficients) return alm;
    return array == ArrayKind::kRingModes ? modes : map;
  };
  forward_input = shape_of(spec.facts().forward_input);
  forward_output = shape_of(spec.facts().forward_output);
  spectra = {spectrum_count(components), spec.lmax + 1};
  beam = {components, spec.lmax + 1};
  ring_statistics = {spec.real_fields(), rings};
  weight_table = {1, spec.nside == 0 ? 0 : ExpandPixelWeights::entries_before(spec.nside, 2 * spec.nside + 1)};
}

}  // namespace healfft::core
