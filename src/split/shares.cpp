#include "src/split/shares.hpp"

#include <algorithm>
#include <span>

namespace healfft::core {

template <class ExtentOf>
Shares::Shares(const ItemShape& whole_shape, const WholeOrder& order, const Holdings& holdings,
               const std::vector<Hole>& holes, Backend& backend, ExtentOf extent_of)
    : whole_shape_(whole_shape), order_(order), first_runs_{0}, component_elements_(holdings.ranks() + 1) {
  const int64_t reals = whole_shape.reals_per_element;
  const auto add = [&](int32_t rank, int32_t number, Extent extent) {
    const int64_t held = component_elements_[rank] += extent.end - extent.first;
    runs_.push_back({held * reals, (extent.end - held) * reals, number});
  };
  for (int32_t rank = 0; rank < holdings.ranks(); ++rank) {
    for (const int32_t number : holdings.of(rank)) add(rank, number, extent_of(number));
    first_runs_.push_back(runs_.size());
  }
  for (const Hole& hole : holes) add(nobody(), 0, {hole.first, hole.end});
  first_runs_.push_back(runs_.size());
  device_runs_ = backend.upload(runs_);
}

Shares Shares::of_maps(const Geometry& whole, const Holdings& rings, Backend& backend) {
  const WholeOrder order{.pixels = whole.grid().order};
  return {whole.shapes().map, order, rings, whole.grid().holes, backend, [&](int32_t number) {
            const Ring& ring = whole.rings()[number - whole.rings().front().number];
            const int64_t first = order.pixels.is_by_ring() ? ring.first_pixel : 0;
            return Extent{first, first + ring.length};
          }};
}

Shares Shares::of_coefficients(const Geometry& whole, const Holdings& orders, Backend& backend) {
  const AlmLayout& layout = whole.alm_layout();
  const WholeOrder order{.coefficients = layout};
  std::vector<Hole> holes;
  for (int32_t l = 0; l < layout.mmax && layout.kind == HEALFFT_ALM_DENSE; ++l) {
    holes.push_back({layout.index(l, l, l) + 1, layout.index(l + 1, 0, 0)});
  }
  const auto start_of = [&](int32_t m) { return m > layout.mmax ? layout.size() : layout.index(m, m, m); };
  return {whole.shapes().alm, order, orders, holes, backend, [&](int32_t m) {
            return order.scatters_columns() ? Extent{0, layout.lmax + 1 - m} : Extent{start_of(m), start_of(m + 1)};
          }};
}

void Shares::write_indices(int32_t rank, int64_t* indices) const {
  const int64_t reals = whole_shape_.reals_per_element;
  int64_t index = 0;
  for (const ShareRun& run : std::span(runs(rank, true), run_count(rank))) {
    for (; index < run.share_end; index += reals) *indices++ = order_.place(run, index) / reals;
  }
}

ItemShape Shares::shape(int32_t rank) const {
  return {whole_shape_.components, component_elements_[rank], whole_shape_.reals_per_element};
}

int64_t Shares::most_item_reals() const {
  return std::ranges::max(component_elements_) * whole_shape_.components * whole_shape_.reals_per_element;
}

}  // namespace healfft::core
