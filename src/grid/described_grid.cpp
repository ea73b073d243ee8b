#include "src/grid/described_grid.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <tuple>

#include "src/grid/equiangular.hpp"
#include "src/grid/gauss_legendre.hpp"

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
// A few roundings of a southern theta. It moves a harmonic by less than the error of the transform.
constexpr long double kSameLatitude = 1e-15L;
constexpr double kSameWeight = 1e-15;

RulePoint listed_point(long double theta) {
  if (std::abs(2 * theta - kPi) <= kSameLatitude) return {};
  return {Latitude::of_colatitude(std::min(theta, kPi - theta)), 2 * theta > kPi};
}

std::vector<RulePoint> rule_of(const GridSpec& spec) {
  if (spec.kind == HEALFFT_GRID_GAUSS_LEGENDRE || spec.kind == HEALFFT_GRID_OCTAHEDRAL) {
    return gauss_legendre_rule(spec.ring_count());
  }
  if (spec.kind == HEALFFT_GRID_GAUSS_LOBATTO) return gauss_lobatto_rule(spec.ring_count());
  if (spec.kind != HEALFFT_GRID_LISTED) return equiangular_rule(spec);
  std::vector<RulePoint> points(spec.thetas.size());
  std::ranges::transform(spec.thetas, points.begin(), listed_point);
  return points;
}

// Mirror images share one recurrence. Each hemisphere is sorted, and the two lists are merged.
void find_mirrors(std::vector<GridRing>& rings) {
  using Key = std::tuple<int32_t, long double, double, int32_t>;
  std::vector<Key> north;
  std::vector<Key> south;
  for (const GridRing& ring : rings) {
    if (ring.is_equator()) continue;
    (ring.southern ? south : north).emplace_back(ring.length, ring.latitude.colatitude(), ring.weight, ring.number);
  }
  std::ranges::sort(north);
  std::ranges::sort(south);
  for (auto up = north.begin(), down = south.begin(); up != north.end() && down != south.end();) {
    const auto [length, theta, weight, index] = *up;
    const auto [other_length, other_theta, other_weight, other_index] = *down;
    if (length != other_length || std::abs(theta - other_theta) > kSameLatitude ||
        std::abs(weight - other_weight) > kSameWeight * std::abs(weight)) {
      ++(*up < *down ? up : down);
      continue;
    }
    rings[index].mirror = other_index;
    rings[other_index].mirror = index;
    rings[other_index].latitude = rings[index].latitude;
    ++up;
    ++down;
  }
}

std::vector<Hole> find_holes(const GridSpec& spec) {
  std::vector<Hole> holes;
  int64_t next = 0;
  const auto skip_to = [&](int64_t end) {
    for (; next < end; next += kLongestHole) holes.push_back({next, std::min(next + kLongestHole, end)});
  };
  for (const int32_t ring : rings_by_offset(spec)) {
    skip_to(spec.offsets[ring]);
    next = spec.offsets[ring] + spec.lengths[ring];
  }
  skip_to(spec.pixels);
  return holes;
}

// An FFT plan is slow to make, so only a few lengths can have their own.
std::vector<int32_t> find_belt_lengths(const RingGrid& grid) {
  constexpr int64_t kMostBelts = 5;
  constexpr int64_t kFewestRings = 3;
  std::map<int32_t, int64_t> rings_of_length;
  for (const GridRing& ring : grid.rings) ++rings_of_length[ring.length];
  std::vector<int32_t> lengths;
  for (const auto& [length, rings] : rings_of_length) {
    const bool is_common = rings >= kFewestRings && kMostBelts * rings * length >= grid.pixels;
    if (is_common || rings_of_length.size() == 1) lengths.push_back(length);
  }
  return lengths;
}

}  // namespace

GridSpec regular_grid(int32_t kind, int32_t rings, int32_t ring_length) {
  GridSpec grid;
  grid.kind = kind;
  grid.quadrature = HEALFFT_QUADRATURE_WEIGHTS;
  grid.lengths.assign(rings, ring_length);
  grid.phi0s.assign(rings, 0);
  for (; std::ssize(grid.offsets) < rings; grid.pixels += ring_length) grid.offsets.push_back(grid.pixels);
  return grid;
}

RingGrid described_grid(const GridSpec& spec) {
  RingGrid grid;
  if (spec.quadrature == HEALFFT_QUADRATURE_INTERPOLATED) grid.interpolated = meridian_of(spec);
  const std::vector<RulePoint> rule = rule_of(spec);
  for (int32_t i = 0; i < spec.ring_count(); ++i) {
    const auto own_weight = static_cast<double>(2 * kPi / spec.lengths[i] * (grid.interpolated ? 1 : rule[i].weight));
    grid.rings.push_back({.latitude = rule[i].latitude,
                          .southern = rule[i].southern,
                          .length = spec.lengths[i],
                          .phi0 = spec.phi0s[i],
                          .first_pixel = spec.offsets[i],
                          .weight = spec.weights.empty() ? own_weight : spec.weights[i],
                          .number = i});
    grid.pixels += spec.lengths[i];
  }
  find_mirrors(grid.rings);
  grid.holes = find_holes(spec);
  grid.whole_pixels = grid.pixels;
  grid.whole_pairs = static_cast<int32_t>(pair_rings(grid).size());
  grid.belt_lengths = find_belt_lengths(grid);
  return grid;
}

std::vector<int32_t> rings_by_offset(const GridSpec& spec) {
  std::vector<int32_t> order(spec.ring_count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t ring) { return std::pair(spec.offsets[ring], ring); });
  return order;
}

}  // namespace healfft::core
