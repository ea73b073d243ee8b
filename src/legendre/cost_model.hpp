// What each way to run the Legendre stage would cost; docs/algorithms.md has the formulas.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "src/grid/geometry.hpp"
#include "src/legendre/kernels.hpp"

namespace healfft::core {

// Costs are multiply-adds for one field and an average m, from a sample of the orders.
constexpr double kNever = std::numeric_limits<double>::infinity();

class CostModel {
 public:
  CostModel(const PlanSpec& spec, const LegendreTraits& traits, const Geometry& geometry);

  // Between the rings and `size` equally spaced latitudes.
  double resampling(const std::vector<Latitude>& rings, int32_t size, double half_width) const;

  // From each node's turning point on, and the steps before it, which matter only beside the cost of blocks.
  double direct(const std::vector<Latitude>& nodes) const;
  double fringe(const std::vector<Latitude>& nodes) const;

  bool allows_blocks() const;
  std::vector<int32_t> block_lengths() const;
  // With the fringe; or kNever, if the tables would be too large.
  double in_blocks(const std::vector<Latitude>& nodes, int32_t steps, bool resamples) const;

 private:
  // The nodes that lie past an average order's turning point.
  double oscillating(const std::vector<Latitude>& nodes) const;

  const PlanSpec& spec_;
  LegendreTraits traits_;
  int32_t whole_pairs_;
  std::vector<int32_t> sample_;
  double series_ = 0;
  double per_degree_ = 0;
  double per_degree_in_blocks_ = 0;
  double block_overhead_ = 0;
  double array_bytes_ = 0;
  double coefficient_share_ = 0;  // of those
};

}  // namespace healfft::core
