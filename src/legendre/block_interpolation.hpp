// The tables that carry a polynomial from a block's coarse points to its inner nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/backend.hpp"
#include "src/legendre/block_levels.hpp"

namespace healfft::core {

// Where a level's tables begin, as StepBlock and Segment have it.
struct LevelStart {
  int32_t first_patch = 0;
  int32_t first_coarse = 0;
};

// Sets t, the patches, their weights and the two matrices of `tables`. `t` has that of each node.
std::vector<LevelStart> plan_block_interpolation(const PlanSpec& spec, const BlockLevels& layout, std::vector<double> t,
                                                 Backend& backend, BlockTables& tables);

}  // namespace healfft::core
