#include "src/legendre/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "kernels/portable/legendre/spin_bands.hpp"
#include "src/legendre/block_levels.hpp"
#include "src/legendre/order_groups.hpp"

namespace healfft::core {
namespace {

constexpr size_t kSamples = 16;
constexpr int32_t kLeastDegreeForBlocks = 1024;  // below it, they never pay
constexpr double kStepsToMoveANode = 40;         // what loading or storing its sums once more costs

// For the tables of blocks, over a map and its coefficients in double. Ring modes leave more if they are resampled.
constexpr double room_for_tables(bool resamples) { return resamples ? 1.6 : 1.1; }
constexpr double room_for_a_slab(bool resamples) { return resamples ? 0.2 : 0.45; }  // beside that

}  // namespace

CostModel::CostModel(const PlanSpec& spec, const LegendreTraits& traits, const Geometry& geometry)
    : spec_(spec), traits_(traits), whole_pairs_(geometry.grid().whole_pairs) {
  const std::vector<int32_t> orders = deciding_orders(spec, geometry.order_list());
  for (size_t i = 0; i < kSamples; ++i) sample_.push_back(orders[(2 * i + 1) * orders.size() / (2 * kSamples)]);
  series_ = static_cast<double>(group_orders(spec, orders).size());
  const double members = static_cast<double>(orders.size()) / series_;
  const auto fields = static_cast<double>(std::min<int64_t>(spec.batch_hint, 4) * spec.real_fields());
  const double tracks = members * fields;
  per_degree_ = !has_bands(std::abs(spec.spin), spec.arithmetic())
                    ? 12
                    : (tracks >= 2 ? traits.shared_sum_cost : 1) * 2 + 1 / tracks;
  const double padding = std::max(1.0, kBlockTracks / tracks);
  per_degree_in_blocks_ = traits.block_cost * padding * (traits.shared_sum_cost * 2 + 1.0 / kBlockTracks);
  block_overhead_ = traits.block_overhead / (fields * static_cast<double>(orders.size()));

  const double coefficients = (spec.mmax + 1.0) * (2.0 * spec.lmax + 2 - spec.mmax);
  const double reals = fields * (static_cast<double>(geometry.grid().pixels) + coefficients);
  coefficient_share_ = fields * coefficients / reals;
  array_bytes_ = sizeof(double) * reals * static_cast<double>(orders.size()) / (spec.mmax + 1);
}

double CostModel::resampling(const std::vector<Latitude>& rings, int32_t size, double half_width) const {
  const double panel = 2 * half_width + kPanelMultiple + 1.0 * traits_.panel_sinks * size / whole_pairs_;
  double reached = 0;
  for (const Latitude& ring : rings) {
    const int32_t highest = ring.highest_order(spec_.lmax, spec_.spin);
    reached += static_cast<double>(std::ranges::upper_bound(sample_, highest) - sample_.begin());
  }
  return traits_.resampling_cost * 4 * panel * reached / kSamples;
}

double CostModel::direct(const std::vector<Latitude>& nodes) const {
  double degrees = 0;
  for (const Latitude& node : nodes) {
    const auto sine = static_cast<double>(node.sine());
    for (const int32_t m : sample_) degrees += std::max(0.0, spec_.lmax + 2 * kChunkSteps - m / sine);
  }
  return per_degree_ * degrees / kSamples;
}

double CostModel::fringe(const std::vector<Latitude>& nodes) const {
  return per_degree_ * 16 * std::cbrt(spec_.lmax) * oscillating(nodes);
}

double CostModel::oscillating(const std::vector<Latitude>& nodes) const {
  double reached = 0;
  for (const int32_t m : sample_) {
    const auto oscillates = [&](const Latitude& node) { return spec_.lmax * node.sine() >= m; };
    reached += static_cast<double>(std::ranges::partition_point(nodes, oscillates) - nodes.begin());
  }
  return reached / kSamples;
}

// The interpolation would magnify the rounding of floats past their bound.
bool CostModel::allows_blocks() const {
  return spec_.arithmetic() == Precision::kDouble && has_bands(std::abs(spec_.spin), Precision::kDouble) &&
         (spec_.tuning.block_steps ? *spec_.tuning.block_steps > 0 : spec_.lmax >= kLeastDegreeForBlocks);
}

std::vector<int32_t> CostModel::block_lengths() const {
  if (spec_.tuning.block_steps) return {*spec_.tuning.block_steps};
  std::vector<int32_t> lengths{kSegmentSteps};
  while (lengths.back() < 4 * std::sqrt(spec_.lmax)) lengths.push_back(lengths.back() + kSegmentSteps);
  return lengths;
}

double CostModel::in_blocks(const std::vector<Latitude>& nodes, int32_t steps, bool resamples) const {
  const BlockLevels layout(spec_, nodes, steps);
  double row_steps = (direct(nodes) + fringe(nodes)) / (2 * per_degree_);
  double others = kStepsToMoveANode * oscillating(nodes);
  double anchors = 0;
  for (const int32_t m : sample_) {
    const BlockLevels::Work work = layout.work_of(m);
    row_steps += (work.coarse - work.spared) / kSamples;
    others += (work.refinement + work.interpolation) / kSamples;
    anchors += work.anchors / kSamples;
  }
  const double own_bytes = series_ * sizeof(StartState<double>) * (anchors + 1.25 * row_steps / kSegmentSteps);
  const double most_bytes = room_for_tables(resamples) * array_bytes_;
  // The weights serve all orders, so for a few they are not worth planning.
  const bool fits = own_bytes + layout.weight_bytes() <= most_bytes && layout.weight_bytes() <= own_bytes;
  if (layout.levels() == 0 || !(fits || spec_.tuning.block_steps)) return kNever;
  // A slab holds the coefficients, and about three times as much of coarse points and samples.
  const double slab_bytes =
      std::max(most_bytes - own_bytes - layout.weight_bytes(), 0.0) + room_for_a_slab(resamples) * array_bytes_;
  const double slabs = std::ceil(4 * coefficient_share_ * array_bytes_ / slab_bytes);
  return 2 * per_degree_in_blocks_ * (row_steps + others) + slabs * block_overhead_;
}

}  // namespace healfft::core
