#include "src/grid/healpix_grid.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>

#include "src/grid/ring_weights.hpp"

namespace healfft::core {
namespace {

RingPosition position_of(int32_t nside, const PixelOrder& order, int64_t pixel) {
  if (order.is_nested()) return ring_position(order.log2_nside(), pixel);
  if (order.is_xy()) return ring_position(nside, order.xy().face_pixel(pixel));
  const auto rings = std::views::iota(1, ring_count(nside) + 1);
  const auto has_started = [&](int32_t ring) { return ring_first_pixel(nside, ring) <= pixel; };
  const int32_t ring = *std::ranges::prev(std::ranges::partition_point(rings, has_started));
  return {ring, static_cast<int32_t>(pixel - ring_first_pixel(nside, ring))};
}

}  // namespace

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
  grid.order = PixelOrder::of(spec.ordering, nside);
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

int64_t reordered_pixel(int32_t nside, const PixelOrder& from, const PixelOrder& to, int64_t pixel) {
  const auto [ring, j] = position_of(nside, from, pixel);
  return to.pixel(ring_first_pixel(nside, ring), ring, j);
}

}  // namespace healfft::core
