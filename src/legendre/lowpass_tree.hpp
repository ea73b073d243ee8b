// Divides a grid's rings into the low-pass's tree of boxes.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/legendre/lowpass_tables.hpp"
#include "src/grid/geometry.hpp"

namespace healfft::core {

struct LowpassTreePlan {
  LowpassTree tree;                   // without its matrices
  std::vector<int32_t> level_starts;  // the first box of each level from the leaves up, and then the root
};

// The grid's rings run from north to south. Only their first `columns` take part.
LowpassTreePlan plan_lowpass_tree(const PlanSpec& spec, const Geometry& geometry, int32_t columns, Backend& backend);

}  // namespace healfft::core
