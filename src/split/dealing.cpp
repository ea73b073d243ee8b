#include "src/split/dealing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

namespace healfft::core {
namespace {

constexpr int32_t kOrderRun = 4;          // aligned neighbours share a recurrence, and a cache line of each ring
constexpr int32_t kLeastRunsPerRank = 4;  // with fewer, the odd run out unbalances the ranks
constexpr double kChirpCost = 4;          // of a cap ring's two padded FFTs, relative to a direct one
constexpr double kTransferDegrees = 250;  // moving an order to the rings costs as much as this many of its degrees

// The owner of each of the items, which come largest first. A round takes the next one for each rank, which keeps
// the ranks' memory even; within it the costliest goes to the rank with the least work, which evens out the time.
std::vector<int32_t> deal(const std::vector<double>& costs, int32_t ranks) {
  std::vector<int32_t> owners(costs.size());
  std::vector<int32_t> items(costs.size());
  std::vector<int32_t> idlest(ranks);
  std::vector<double> work(ranks);
  std::iota(items.begin(), items.end(), 0);
  std::iota(idlest.begin(), idlest.end(), 0);
  for (auto round = items.begin(); round != items.end();) {
    const auto end = round + std::min<ptrdiff_t>(ranks, items.end() - round);
    std::sort(round, end, [&](int32_t a, int32_t b) { return costs[a] != costs[b] ? costs[a] > costs[b] : a < b; });
    std::sort(idlest.begin(), idlest.end(),
              [&](int32_t a, int32_t b) { return work[a] != work[b] ? work[a] < work[b] : a < b; });
    for (auto rank = idlest.begin(); round != end; ++round, ++rank) {
      owners[*round] = *rank;
      work[*rank] += costs[*round];
    }
  }
  return owners;
}

double ring_cost(const RingGrid& grid, int32_t length) {
  return (grid.is_belt_length(length) ? 1 : kChirpCost) * length * std::log2(length);
}

// A latitude joins the recurrence at the degree m / sin(theta). This is the rest of its degrees, summed over theta.
double order_cost(int32_t lmax, int32_t m) {
  const double sine = (m + 0.5) / (lmax + 1);
  return (lmax + 1 + kTransferDegrees) * std::acos(sine) - (m + 0.5) * std::acosh(1 / sine);
}

}  // namespace

std::vector<int32_t> deal_rings(const RingGrid& grid, int32_t ranks, int32_t rank) {
  std::vector<RingPair> pairs = pair_rings(grid);
  // Of rings of one length, those nearer the equator have more modes.
  const auto size = [&](const RingPair& pair) {
    const GridRing& ring = grid.rings[pair.either()];
    return std::tuple(ring.length, ring.latitude.versine, -ring.number);
  };
  std::ranges::sort(pairs, std::greater(), size);
  std::vector<double> costs;
  costs.reserve(pairs.size());
  for (const RingPair& pair : pairs) {
    const GridRing& ring = grid.rings[pair.either()];
    costs.push_back((ring.mirror == kNoRing ? 1 : 2) * ring_cost(grid, ring.length));
  }

  const std::vector<int32_t> owners = deal(costs, ranks);
  std::vector<int32_t> rings;
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (const int32_t ring : {pairs[i].north, pairs[i].south}) {
      if (owners[i] == rank && ring != kNoRing) rings.push_back(grid.rings[ring].number);
    }
  }
  std::ranges::sort(rings);
  return rings;
}

std::vector<int32_t> deal_orders(const PlanSpec& spec, int32_t ranks, int32_t rank) {
  const int32_t run = (spec.mmax + 1) / kOrderRun / kLeastRunsPerRank >= ranks ? kOrderRun : 1;
  std::vector<double> costs(spec.mmax / run + 1);
  for (int32_t m = 0; m <= spec.mmax; ++m) costs[m / run] += order_cost(spec.lmax, m);

  const std::vector<int32_t> owners = deal(costs, ranks);
  std::vector<int32_t> orders;
  for (int32_t m = 0; m <= spec.mmax; ++m) {
    if (owners[m / run] == rank) orders.push_back(m);
  }
  return orders;
}

}  // namespace healfft::core
