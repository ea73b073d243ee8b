#include "src/legendre/node_choice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "kernels/portable/legendre/spin_bands.hpp"
#include "src/legendre/order_groups.hpp"

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr double kSharpnessF64 = 33;  // e^-33 = 5e-15
constexpr double kSharpnessF32 = 19;  // e^-19 = 6e-9
constexpr std::array kOversamplings{1.08, 1.1, 1.125, 1.16, 1.2, 1.25, 1.33, 1.5, 2.0, 3.0};
constexpr double kRequiredGain = 1.05;  // resampling has overheads that the model leaves out

// Multiply-adds for one field and an average m, from a sample of the orders.
class CostModel {
 public:
  CostModel(const PlanSpec& spec, const LegendreTraits& traits, const std::vector<int32_t>& orders)
      : lmax_(spec.lmax), spin_(spec.spin) {
    constexpr size_t kSamples = 16;
    for (size_t i = 0; i < kSamples; ++i) sample_.push_back(orders[(2 * i + 1) * orders.size() / (2 * kSamples)]);
    const double members = static_cast<double>(orders.size()) / static_cast<double>(group_orders(spec, orders).size());
    const double tracks = members * static_cast<double>(std::min<int64_t>(spec.batch_hint, 4) * spec.real_fields());
    per_degree_ = !has_bands(std::abs(spec.spin), spec.arithmetic())
                      ? 12
                      : (tracks >= 2 ? traits.shared_sum_cost : 1) * 2 + 1 / tracks;
  }

  double recurrence(const std::vector<Latitude>& nodes) const {
    double degrees = 0;
    for (const Latitude& node : nodes) {
      const auto sine = static_cast<double>(node.sine());
      for (const int32_t m : sample_) degrees += std::max(0.0, lmax_ + 2 * kChunkSteps - m / sine);
    }
    return per_degree_ * degrees / static_cast<double>(sample_.size());
  }

  double resampling(const std::vector<Latitude>& rings, double panel) const {
    double reached = 0;
    for (const Latitude& ring : rings) {
      const int32_t highest = ring.highest_order(lmax_, spin_);
      reached += static_cast<double>(std::upper_bound(sample_.begin(), sample_.end(), highest) - sample_.begin());
    }
    return 4 * panel * reached / static_cast<double>(sample_.size());
  }

 private:
  int32_t lmax_;
  int32_t spin_;
  double per_degree_;
  std::vector<int32_t> sample_;
};

ResamplingGrid make_grid(const PlanSpec& spec, double oversampling) {
  ResamplingGrid grid;
  grid.sharpness = spec.precision == Precision::kFloat ? kSharpnessF32 : kSharpnessF64;
  grid.half_width = grid.sharpness / (std::numbers::pi * (1 - 1 / oversampling));
  // A window must not reach round both the pole and the equator.
  grid.size = static_cast<int32_t>(std::ceil(std::max(oversampling * spec.lmax / 2, grid.half_width)));
  return grid;
}

// The grid's latitudes that some ring's window covers.
std::vector<Latitude> nodes_near(const ResamplingGrid& grid, const std::vector<Latitude>& rings) {
  std::vector<Latitude> nodes;
  int32_t next = 0;
  for (const Latitude& ring : rings) {
    const auto position = static_cast<double>(grid.position(ring));
    next = std::max(next, static_cast<int32_t>(position - grid.half_width));
    for (; next < grid.size && next < position + grid.half_width; ++next) {
      nodes.push_back(Latitude::of_colatitude((grid.size - next - 0.5L) * kPi / (2 * grid.size)));
    }
  }
  return nodes;
}

}  // namespace

long double ResamplingGrid::position(const Latitude& latitude) const {
  return size - latitude.colatitude() * (2 * size) / kPi;
}

// sinc times the "exponential of a semicircle" window.
double ResamplingGrid::weight(long double distance) const {
  if (deconvolution) return deconvolution->weight(distance);
  const auto rounded = static_cast<double>(distance);
  const double squared = rounded * rounded / (half_width * half_width);
  if (squared >= 1) return 0;
  if (rounded == 0) return 1;
  const auto whole = static_cast<int32_t>(std::lround(rounded));
  const double sine = parity_sign(whole) * std::sin(std::numbers::pi * static_cast<double>(distance - whole));
  return sine / (std::numbers::pi * rounded) * std::exp(-sharpness * squared / (1 + std::sqrt(1 - squared)));
}

NodeChoice choose_nodes(const PlanSpec& spec, const LegendreTraits& traits, const std::vector<Latitude>& rings,
                        int32_t whole_pairs, const std::vector<int32_t>& orders) {
  if (spec.points) {
    const ResamplingDeconvolution deconvolution(spec);
    const ResamplingGrid grid{spec.points->nodes, spec.points->sharpness, deconvolution.half_width(), deconvolution};
    return {nodes_near(grid, rings), grid};
  }
  NodeChoice best{rings, std::nullopt};
  if (spec.tuning.resample == false) return best;

  const CostModel model(spec, traits, orders);
  double least =
      spec.tuning.resample == true ? std::numeric_limits<double>::max() : model.recurrence(rings) / kRequiredGain;
  for (const double oversampling : kOversamplings) {
    const ResamplingGrid grid = make_grid(spec, oversampling);
    const double panel = 2 * grid.half_width + kPanelMultiple + 1.0 * traits.panel_sinks * grid.size / whole_pairs;
    double cost = traits.resampling_cost * model.resampling(rings, panel);
    if (cost >= least) continue;
    std::vector<Latitude> nodes = nodes_near(grid, rings);
    cost += model.recurrence(nodes);
    if (cost >= least) continue;
    least = cost;
    best = {std::move(nodes), grid};
  }
  return best;
}

}  // namespace healfft::core
