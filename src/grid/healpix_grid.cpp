#include "src/grid/healpix_grid.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "src/grid/ring_weights.hpp"

namespace healfft::core {

Latitude healpix_latitude(int32_t nside, int32_t ring) {
  const long double pair = pair_number(nside, ring);
  if (pair < nside) {
    const long double versine = pair * pair / (3.0L * nside * nside);
    return {1 - versine, versine};
  }
  const long double cosine = (4.0L * nside - 2 * pair) / (3.0L * nside);
  return {cosine, 1 - cosine};
}

RingGrid healpix_grid(const PlanSpec& spec, bool weighted) {
  const int32_t nside = spec.nside;
  std::vector<int32_t> numbers = spec.rings;
  if (numbers.empty()) {
    numbers.resize(ring_count(nside));
    std::iota(numbers.begin(), numbers.end(), 1);
  }
  const auto index_of = [&](int32_t number) {
    const auto found = std::ranges::lower_bound(numbers, number);
    return found != numbers.end() && *found == number ? static_cast<int32_t>(found - numbers.begin()) : kNoRing;
  };
  const std::vector<double> weights =
      weighted && spec.given_weights.empty() ? ring_weights(nside, spec.threads) : spec.given_weights;
  const double pixel_area = 4 * std::numbers::pi / static_cast<double>(pixel_count(nside));

  RingGrid grid;
  grid.order = spec.nested ? PixelOrder::nested(nside) : PixelOrder{};
  grid.is_spread = std::ssize(numbers) == ring_count(nside);
  grid.whole_pixels = pixel_count(nside);
  grid.whole_pairs = 2 * nside;
  grid.belt_lengths = {4 * nside};
  grid.rings.reserve(numbers.size());
  for (const int32_t number : numbers) {
    const int32_t length = 4 * ring_quarter(nside, number);
    grid.rings.push_back({.latitude = healpix_latitude(nside, number),
                          .southern = number > 2 * nside,
                          .length = length,
                          .phi0 = ring_is_shifted(nside, number) ? std::numbers::pi / length : 0.0,
                          .first_pixel = grid.pixels,
                          .weight = pixel_area * (weighted ? 1 + weights[pair_number(nside, number) - 1] : 1),
                          .mirror = number == 2 * nside ? kNoRing : index_of(4 * nside - number),
                          .number = number});
    grid.pixels += length;
  }
  return grid;
}

int64_t ring_to_nested(int32_t log2_nside, int64_t pixel) {
  const int32_t nside = 1 << log2_nside;
  int32_t ring = 1;
  for (int32_t stride = 2 * nside; stride > 0; stride /= 2) {
    if (ring + stride <= ring_count(nside) && ring_first_pixel(nside, ring + stride) <= pixel) ring += stride;
  }
  return nested_pixel(log2_nside, ring, static_cast<int32_t>(pixel - ring_first_pixel(nside, ring)));
}

int64_t nested_to_ring(int32_t log2_nside, int64_t pixel) {
  const RingPosition position = ring_position(log2_nside, pixel);
  return ring_first_pixel(1 << log2_nside, position.ring) + position.j;
}

}  // namespace healfft::core
