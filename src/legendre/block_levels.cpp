#include "src/legendre/block_levels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "src/legendre/order_groups.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kMostLevels = 128;
constexpr double kLeastInnerCosine = 0.02;  // nearer the equator, the terms of the even sums cancel

// Shared orders and the spin matrix divide a sum by a power of the sine, and the polynomials' errors grow by one more.
double least_inner_sine(const PlanSpec& spec) {
  constexpr double kMostGain = 200;
  const int32_t power = most_members(spec) / 2 + std::abs(spec.spin) + 1;
  return std::max(0.125, std::pow(kMostGain, -1.0 / power));
}

}  // namespace

BlockLevels::BlockLevels(const PlanSpec& spec, const std::vector<Latitude>& nodes, int32_t steps)
    : lmax_(spec.lmax), steps_(steps) {
  for (const Latitude& node : nodes) sines_.push_back(static_cast<double>(node.sine()));
  first_inner_ = round_up(nodes_down_to(std::sqrt(1 - kLeastInnerCosine * kLeastInnerCosine)), kBlockTile);
  const int32_t tiles = std::max(0, nodes_down_to(least_inner_sine(spec)) - first_inner_) / kBlockTile;
  level_nodes_ = kBlockTile * std::max(1, ceil_div(tiles, kMostLevels));
  levels_ = tiles * kBlockTile / level_nodes_;
  // With fewer, steps 1 and 2 cost more than they spare. Forced blocks serve any number, so that tests can be small.
  least_inner_nodes_ = spec.tuning.block_steps ? 0 : 5 * steps / 2;
}

int32_t BlockLevels::nodes_down_to(double sine) const {
  const auto end = std::ranges::partition_point(sines_, [&](double own) { return own >= sine; });
  return static_cast<int32_t>(end - sines_.begin());
}

// A series ends a little past lmax, so each block begins at this degree or a little higher.
std::vector<int32_t> BlockLevels::levels_of(int32_t m) const {
  std::vector<int32_t> levels;
  for (int32_t degree = lmax_ + 1 - 2 * steps_; degree >= m; degree -= 2 * steps_) {
    const int32_t oscillating = nodes_down_to(m / (degree + 0.5));
    const int32_t level = std::min(levels_, std::max(0, oscillating - first_inner_) / level_nodes_) - 1;
    if (level < 0 || end_inner(level) - first_inner_ < least_inner_nodes_) break;
    levels.push_back(level);
  }
  return levels;
}

BlockLevels::Work BlockLevels::work_of(int32_t m) const {
  const double steps = steps_;
  Work work;
  for (const int32_t level : levels_of(m)) {
    const double inner = end_inner(level) - first_inner_;
    const double patch_samples = kLeastPatchSamples + kPatchNodes * steps / inner;
    work.spared += inner * steps;
    work.coarse += steps * steps;
    work.refinement += steps * (steps + kSamplesOfANode) / 2;
    work.interpolation += 2 * inner * patch_samples;
    work.anchors += inner;
  }
  return work;
}

double BlockLevels::weight_bytes() const {
  return 0.5 * levels_ * (levels_ + 1) * level_nodes_ * (kLeastPatchSamples + kPatchMultiple) * sizeof(double);
}

}  // namespace healfft::core
