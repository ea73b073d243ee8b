// The default split: which rank holds each ring and each order.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/plan_spec.hpp"
#include "src/grid/ring_grid.hpp"

namespace healfft::core {

// Each gives one rank's list, ascending. A ring goes with its mirror image, whose FFT tables it shares.
std::vector<int32_t> deal_rings(const RingGrid& grid, int32_t ranks, int32_t rank);
std::vector<int32_t> deal_orders(const PlanSpec& spec, int32_t ranks, int32_t rank);

}  // namespace healfft::core
