#include "support/sample_grids.h"

#include <algorithm>
#include <numbers>

namespace healfft_test {
namespace {

constexpr double kPi = std::numbers::pi;

template <class T>
void append_copy(std::vector<T>& array) {
  const std::vector<T> copy = array;
  array.insert(array.end(), copy.begin(), copy.end());
}

}  // namespace

int64_t fewest_weighted_rings(int32_t kind, int64_t lmax) {
  if (kind == HEALFFT_GRID_GAUSS_LEGENDRE || kind == HEALFFT_GRID_OCTAHEDRAL) return lmax + 1;
  if (kind == HEALFFT_GRID_DRISCOLL_HEALY) return 2 * lmax + 2;
  return std::max<int64_t>(2 * lmax + 1, kind == HEALFFT_GRID_CLENSHAW_CURTIS ? 2 : 1);
}

int64_t fewest_rings(int32_t kind, int64_t lmax) {
  if (std::ranges::count(kInterpolatingKinds, kind) == 0) return fewest_weighted_rings(kind, lmax);
  return lmax + (kind == HEALFFT_GRID_CLENSHAW_CURTIS ? 2 : 1);
}

Grid named_grid(int32_t kind, int64_t rings, int64_t length, int64_t quadrature) {
  if (kind == HEALFFT_GRID_OCTAHEDRAL) return {.kind = kind, .ring_count = rings + rings % 2, .quadrature = quadrature};
  return {.kind = kind, .ring_count = rings, .ring_length = length, .quadrature = quadrature};
}

Grid listed_grid(const Values& thetas, const std::vector<int64_t>& lengths) {
  Grid grid{.ring_count = std::ssize(thetas), .thetas = thetas};
  for (size_t ring = 0; ring < thetas.size(); ++ring) grid.lengths.push_back(lengths[ring % lengths.size()]);
  return with_random_weights(grid);
}

Grid scattered_grid(const std::vector<int64_t>& lengths, uint64_t seed) {
  return listed_grid(random_values(std::ssize(lengths), seed + 40, 0, kPi), lengths);
}

Grid with_mirror_images(Grid grid) {
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) grid.thetas.push_back(kPi - grid.thetas[ring]);
  append_copy(grid.lengths);
  append_copy(grid.phi0s);
  grid.weights = scaled(grid.weights, 0.5);
  append_copy(grid.weights);
  grid.ring_count *= 2;
  return grid;
}

Grid with_any_phi0s(Grid grid, uint64_t seed) {
  Random random(seed + 50);
  grid.phi0 = 0;
  grid.phi0s.clear();
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) {
    const double half_pixel = kPi / static_cast<double>(grid.length_of(ring));
    grid.phi0s.push_back(random.pick({0.0, half_pixel, -half_pixel, random.uniform(-1, 1), random.uniform(-40, 40)}));
  }
  return grid;
}

Grid dropping_aliases(Grid grid) {
  grid.aliases = HEALFFT_ALIASES_DROPPED;
  return grid;
}

Grid with_random_weights(Grid grid, uint64_t seed) {
  grid.weights = random_values(grid.ring_count, seed + 60, 2 * kPi, 6 * kPi);
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) {
    grid.weights[ring] /= static_cast<double>(grid.ring_count * grid.length_of(ring));
  }
  return grid;
}

Grid with_shuffled_offsets(Grid grid, int64_t widest_hole, uint64_t seed) {
  Random random(seed + 70);
  std::vector<int64_t> rings = number_range(0, grid.ring_count - 1);
  for (int64_t i = grid.ring_count - 1; i > 0; --i) std::swap(rings[i], rings[random.between(0, i)]);
  grid.offsets.resize(grid.ring_count);
  grid.pixel_count = random.between(0, widest_hole);
  for (const int64_t ring : rings) {
    grid.offsets[ring] = grid.pixel_count;
    grid.pixel_count += grid.length_of(ring) + random.between(0, widest_hole);
  }
  return grid;
}

Grid with_row_step(Grid grid, int64_t first_offset, int64_t step) {
  const int64_t start = first_offset + (step < 0 ? -step * (grid.ring_count - 1) : 0);
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) grid.offsets.push_back(start + ring * step);
  return grid;
}

Values awkward_thetas() {
  return {2.5, 0,   1.1, kPi / 2,        1.1,     kPi,        1e-9,  0.05, kPi - 1.1,
          3.1, 0.7, 0,   kPi / 2 + 1e-9, kPi / 2, kPi - 1e-9, 1e-300};
}

Values with_holes_set(const Spec& spec, Values pixels, int64_t element_scalars, double value) {
  if (spec.grid == nullptr || spec.transform == HEALFFT_TRANSFORM_LEGENDRE) return pixels;
  const Grid& grid = spec.grid->fields;
  std::vector<bool> is_hole(spec.pixel_count(), true);
  for (int64_t ring = 0, next = 0; ring < grid.ring_count; next += grid.length_of(ring++)) {
    std::fill_n(is_hole.begin() + (grid.offsets.empty() ? next : grid.offsets[ring]), grid.length_of(ring), false);
  }
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (is_hole[i / element_scalars % is_hole.size()]) pixels[i] = value;
  }
  return pixels;
}

}  // namespace healfft_test
