// Lays out the workspace of one pass of a split plan. Arrays that are never in use together overlap, so that it takes
// about twice a rank's ring modes:
//
//   ring stage       | its modes        | its scratch      ...
//   packing          | its modes        | its blocks        | own block |
//   all-to-all       | Legendre blocks  | ring blocks       | own block |
//   unpacking        | Legendre blocks  | Legendre modes    | own block |
//   Legendre stage   | its scratch, or  | Legendre modes    | here      |
#pragma once

#include <cstdint>

#include "src/split/split_plan.hpp"
#include "src/transform/iteration.hpp"

namespace healfft::core {

struct SplitWorkspace {
  SplitWorkspace(const SplitPlan& plan, int32_t items, bool iterating, Carver& carver);

  PassArrays ring_side;
  PassArrays order_side;
  ExchangeArrays exchange;
  LegendreIteration iteration;
};

}  // namespace healfft::core
