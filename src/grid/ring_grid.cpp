#include "src/grid/ring_grid.hpp"

#include <algorithm>
#include <iterator>

namespace healfft::core {

bool RingGrid::is_belt_length(int32_t length) const {
  return std::ranges::find(belt_lengths, length) != belt_lengths.end();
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
