// Lays out the workspace of one pass of a split plan. Both stages have their modes in one array, and take turns with
// the exchange in the scratch. The low-pass has two more arrays of modes, of which the spare one starts the scratch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/split/split_plan.hpp"
#include "src/transform/iteration.hpp"

namespace healfft::core {

struct SplitWorkspace {
  SplitWorkspace(const SplitPlan& plan, int32_t items, bool iterating, Carver& carver);

  // Where an exchange of these modes packs its blocks. While one estimate is exchanged, the other is of no more use.
  std::byte* blocks_for(const std::byte* exchanged) const {
    return exchanged == lowpass_iteration.spare_modes ? lowpass_iteration.refined_modes : scratch;
  }

  std::byte* modes = nullptr;
  std::byte* scratch = nullptr;
  // At most one of them has arrays.
  LegendreIteration legendre_iteration;
  LowpassIteration lowpass_iteration;
};

}  // namespace healfft::core
