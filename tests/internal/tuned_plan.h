// A plan with choices that the C API cannot force.
#pragma once

#include "capi/barrier.hpp"
#include "capi/options.hpp"
#include "support/plan.h"

namespace healfft_test {

using healfft::core::Tuning;

inline Plan tuned_plan(int32_t backend, const Spec& spec, const Tuning& tuning) {
  const healfft_plan_desc desc = to_desc(spec, backend);
  healfft::core::PlanSpec checked = healfft::capi::read_plan_desc(&desc);
  checked.tuning = tuning;
  return {desc, new healfft_plan(checked)};
}

}  // namespace healfft_test
