#include "src/legendre/node_choice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "src/legendre/cost_model.hpp"

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr double kSharpnessF64 = 33;  // e^-33 = 5e-15
constexpr double kSharpnessF32 = 19;  // e^-19 = 6e-9
constexpr std::array kOversamplings{1.08, 1.1, 1.125, 1.16, 1.2, 1.25, 1.33, 1.5, 2.0, 3.0};
constexpr double kRequiredGain = 1.05;  // resampling has overheads that the model leaves out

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

struct Candidate {
  NodeChoice choice;
  double resampling = 0;

  double cost(double sums) const { return choice.grid ? kRequiredGain * (sums + resampling) : sums; }
};

std::vector<Candidate> list_candidates(const PlanSpec& spec, const CostModel& model,
                                       const std::vector<Latitude>& rings) {
  if (spec.points) {
    const ResamplingDeconvolution deconvolution(spec);
    const ResamplingGrid grid{spec.points->nodes, spec.points->sharpness, deconvolution.half_width(), deconvolution};
    return {{{nodes_near(grid, rings), grid}}};
  }
  std::vector<Candidate> candidates;
  if (spec.tuning.resample != true) candidates.push_back({{rings, std::nullopt}});
  if (spec.tuning.resample == false) return candidates;
  const double on_rings = spec.tuning.resample ? kNever : model.direct(rings);
  for (const double oversampling : kOversamplings) {
    const ResamplingGrid grid = make_grid(spec, oversampling);
    const double resampling = model.resampling(rings, grid.size, grid.half_width);
    if (resampling < on_rings) candidates.push_back({{nodes_near(grid, rings), grid}, resampling});
  }
  return candidates;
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

NodeChoice choose_nodes(const PlanSpec& spec, const LegendreTraits& traits, const Geometry& geometry,
                        const std::vector<Latitude>& rings) {
  const CostModel model(spec, traits, geometry);
  std::vector<Candidate> candidates = list_candidates(spec, model, rings);
  const auto direct_cost = [&](const Candidate& candidate) {
    return candidate.cost(model.direct(candidate.choice.nodes));
  };
  Candidate* best = &*std::ranges::min_element(candidates, {}, direct_cost);
  if (!model.allows_blocks()) return std::move(best->choice);

  double least = spec.tuning.block_steps
                     ? kNever
                     : best->cost(model.direct(best->choice.nodes) + model.fringe(best->choice.nodes));
  for (Candidate& candidate : candidates) {
    for (const int32_t steps : model.block_lengths()) {
      const double cost =
          candidate.cost(model.in_blocks(candidate.choice.nodes, steps, candidate.choice.grid.has_value()));
      if (cost >= least) continue;
      least = cost;
      best = &candidate;
      best->choice.block_steps = steps;
    }
  }
  return std::move(best->choice);
}

}  // namespace healfft::core
