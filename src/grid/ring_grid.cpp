#include "src/grid/ring_grid.hpp"

#include <algorithm>
#include <iterator>

namespace healfft::core {

bool RingGrid::is_belt_length(int32_t length) const {
  return std::ranges::find(belt_lengths, length) != belt_lengths.end();
}

RingGrid subset_of(const RingGrid& whole, std::span<const int32_t> numbers) {
  const int32_t first = whole.rings.front().number;
  std::vector<int32_t> new_index(whole.rings.size(), kNoRing);
  for (int32_t i = 0; i < std::ssize(numbers); ++i) new_index[numbers[i] - first] = i;

  RingGrid subset = whole;
  subset.rings.clear();
  subset.holes.clear();
  subset.pixels = 0;
  subset.is_spread = false;
  for (const int32_t number : numbers) {
    GridRing& ring = subset.rings.emplace_back(whole.rings[number - first]);
    ring.first_pixel = subset.pixels;
    if (ring.mirror != kNoRing) ring.mirror = new_index[ring.mirror];
    subset.pixels += ring.length;
  }
  return subset;
}

std::vector<RingPair> pair_rings(const RingGrid& grid) {
  std::vector<RingPair> pairs;
  for (int32_t i = 0; i < std::ssize(grid.rings); ++i) {
    const GridRing& ring = grid.rings[i];
    if (!ring.southern) {
      pairs.push_back({i, ring.mirror});
    } else if (ring.mirror == kNoRing) {
      pairs.push_back({kNoRing, i});
    }
  }
  std::ranges::sort(pairs, {}, [&](const RingPair& pair) {
    return std::pair(-grid.rings[pair.either()].latitude.versine, pair.either());
  });
  return pairs;
}

}  // namespace healfft::core
