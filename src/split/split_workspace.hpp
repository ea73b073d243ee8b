// Lays out the workspace of one pass of a split plan. Both stages have their modes in one array, and take turns with
// the exchange in the scratch. The low-pass lasts through several exchanges, so its part of the scratch follows theirs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/split/split_plan.hpp"
#include "src/transform/iteration.hpp"

namespace healfft::core {

struct SplitWorkspace {
  SplitWorkspace(const SplitPlan& plan, int32_t items, bool iterating, Carver& carver);

  std::byte* modes = nullptr;
  std::byte* scratch = nullptr;
  // At most one of them has arrays.
  LegendreIteration legendre_iteration;
  LowpassIteration lowpass_iteration;
};

}  // namespace healfft::core
