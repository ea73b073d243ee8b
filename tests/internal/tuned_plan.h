// A plan with choices that the C API cannot force.
#pragma once

#include <gtest/gtest.h>

#include "capi/descriptions.hpp"
#include "capi/plan_handle.hpp"
#include "kernels/portable/legendre/spin_bands.hpp"
#include "reference/interpolation.h"
#include "src/legendre/order_groups.hpp"
#include "support/plan.h"
#include "support/suite.h"

namespace healfft_test {

using healfft::core::Paths;
using healfft::core::Tuning;

// Only a GPU has kernels of single arithmetic.
inline Cases in_each_arithmetic(const Cases& cases) {
  Cases singles = cases;
  for (Case& single : singles) single = {single.label + "_single", in_single_arithmetic(single.spec)};
  return on_both(cases, singles);
}

inline Paths paths_of(const Plan& plan, int32_t items = 1) { return plan.get()->plan().paths(items); }

// A test of a path that the planner quietly declined would pass, and show nothing.
inline void expect_forced(const Plan& plan, const Tuning& tuning) {
  const Paths paths = paths_of(plan);
  const bool on_gpu = plan.backend() == HEALFFT_BACKEND_CUDA;
  const auto is_taken = [](std::optional<bool> forced, bool taken) { return forced.value_or(taken) == taken; };
  EXPECT_TRUE(is_taken(tuning.resample, paths.resamples));
  EXPECT_TRUE(is_taken(tuning.share_orders, paths.shares_orders) ||
              !healfft::core::has_bands(std::abs(plan.spec().spin), plan.get()->spec().arithmetic()));
  EXPECT_EQ(paths.block_steps, tuning.block_steps.value_or(paths.block_steps));
  EXPECT_TRUE(is_taken(tuning.fuse_transpose, paths.fuses_transpose));
  EXPECT_TRUE(is_taken(tuning.lowpass, paths.lowpass_levels > 0) || paths.lacks_mma);
  EXPECT_TRUE(tuning.tensor_cores || !paths.tensor_cores);
  EXPECT_LE(paths.simd_width, tuning.widest_simd);
  if (tuning.slab_bytes == size_t{0} &&
      plan.get()->plan().geometry().orders().count > 2 * healfft::core::kColumnGroup) {
    EXPECT_GT(paths.slabs, 1);
  }
  EXPECT_EQ(paths.interpolates, reference::interpolates(plan.spec()));
  if (tuning.longest_on_chip && paths.interpolates) {
    EXPECT_FALSE(paths.interpolates_on_chip);
  } else if (on_gpu && tuning.longest_on_chip) {
    EXPECT_EQ(paths.longest_on_chip, *tuning.longest_on_chip);
    EXPECT_GT(paths.chirp_groups, 0);
  }
}

inline Plan tuned_plan(int32_t backend, const Spec& spec, const Tuning& tuning) {
  const healfft_plan_desc desc = to_desc(spec, backend);
  healfft::core::PlanSpec checked = healfft::capi::read_plan_desc(&desc);
  checked.tuning = tuning;
  Plan plan(desc, new healfft_plan(checked));
  plan.set_points(spec.points);
  SCOPED_TRACE(testing::Message() << "the forced paths of " << spec);
  expect_forced(plan, tuning);
  return plan;
}

}  // namespace healfft_test
