#include "src/split/shares.hpp"

#include <algorithm>

namespace healfft::core {

template <class ExtentOf>
Shares::Shares(const ItemShape& whole_shape, const Holdings& holdings, const std::vector<Hole>& holes, Backend& backend,
               ExtentOf extent_of)
    : whole_shape_(whole_shape), first_runs_{0}, component_elements_(holdings.ranks() + 1) {
  const int64_t reals = whole_shape.reals_per_element;
  const auto add = [&](int32_t rank, Extent extent) {
    const int64_t held = component_elements_[rank] += extent.end - extent.first;
    runs_.push_back({held * reals, (extent.end - held) * reals});
  };
  for (int32_t rank = 0; rank < holdings.ranks(); ++rank) {
    for (const int32_t number : holdings.of(rank)) add(rank, extent_of(number));
    first_runs_.push_back(runs_.size());
  }
  for (const Hole& hole : holes) add(nobody(), {hole.first, hole.end});
  first_runs_.push_back(runs_.size());
  device_runs_ = backend.upload(runs_);
}

Shares Shares::of_maps(const Geometry& whole, const Holdings& rings, Backend& backend) {
  return {whole.shapes().map, rings, whole.grid().holes, backend, [&](int32_t number) {
            const Ring& ring = whole.rings()[number - whole.rings().front().number];
            return Extent{ring.first_pixel, ring.first_pixel + ring.length};
          }};
}

Shares Shares::of_coefficients(const Geometry& whole, const Holdings& orders, Backend& backend) {
  const AlmLayout& layout = whole.alm_layout();
  const auto start_of = [&](int32_t m) { return m > layout.mmax ? layout.size() : layout.index(m, m, m); };
  return {whole.shapes().alm, orders, {}, backend, [&](int32_t m) { return Extent{start_of(m), start_of(m + 1)}; }};
}

ItemShape Shares::shape(int32_t rank) const {
  return {whole_shape_.components, component_elements_[rank], whole_shape_.reals_per_element};
}

int64_t Shares::most_item_reals() const {
  return std::ranges::max(component_elements_) * whole_shape_.components * whole_shape_.reals_per_element;
}

}  // namespace healfft::core
