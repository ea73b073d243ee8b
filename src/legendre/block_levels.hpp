// Decides which nodes are inner in each block of a series, and what that saves.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/legendre/blocks.hpp"
#include "src/base/plan_spec.hpp"
#include "src/grid/latitude.hpp"

namespace healfft::core {

// The end of a block's inner nodes is one of a few levels, and the blocks of a level share their points and weights.
class BlockLevels {
 public:
  // Of one series, in steps of one row.
  struct Work {
    double spared = 0;  // of the direct sums
    double coarse = 0;  // the next three are the steps that take their place
    double refinement = 0;
    double interpolation = 0;
    double anchors = 0;
  };

  BlockLevels(const PlanSpec& spec, const std::vector<Latitude>& nodes, int32_t steps);

  int32_t steps() const { return steps_; }
  int32_t first_inner() const { return first_inner_; }
  int32_t levels() const { return levels_; }
  int32_t end_inner(int32_t level) const { return first_inner_ + (level + 1) * level_nodes_; }

  // The level of each block of the series of order m. It has no more blocks than any lower order, and none higher.
  std::vector<int32_t> levels_of(int32_t m) const;
  Work work_of(int32_t m) const;
  double weight_bytes() const;

  // How many nodes have at least that sine.
  int32_t nodes_down_to(double sine) const;

 private:
  int32_t lmax_;
  int32_t steps_;
  std::vector<double> sines_;
  int32_t first_inner_ = 0;
  int32_t level_nodes_ = 0;
  int32_t levels_ = 0;
  int32_t least_inner_nodes_ = 0;
};

}  // namespace healfft::core
