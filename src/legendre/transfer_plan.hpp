// Plans the nodes of the Legendre stage, and the matrices between them and the rings.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/grid/geometry.hpp"
#include "src/legendre/kernels.hpp"

namespace healfft::core {

struct TransferPlan {
  std::vector<Latitude> nodes;        // from the equator to the pole
  std::vector<int32_t> node_columns;  // how many columns matter at each
  TransferMatrix to_rings;
  TransferMatrix to_nodes;
  // If the nodes' values can be the ring modes themselves: the rings, with half weight for the equator's two copies.
  std::optional<SiteList> folded_rings;
  int32_t block_steps = 0;    // that go with these nodes; 0 for direct sums
  int64_t multiply_adds = 0;  // of one field, one way
};

TransferPlan plan_transfer(const PlanSpec& spec, const Geometry& geometry, const LegendreTraits& traits,
                           Backend& backend);

}  // namespace healfft::core
