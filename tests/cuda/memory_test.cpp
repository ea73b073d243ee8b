// Tests of the whole device's free memory. Nothing else may use the GPU while they run.
#include "support/checks.h"
#include "support/suite.h"
#include "support/whole_device.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(Exclusive, on_cuda());

TEST_P(Exclusive, ThousandCyclesLeaveDeviceMemoryFlat) {
  const Spec small = {.nside = 8, .lmax = 32, .spin = 2};
  const Values map = random_input(small, Op::kForward);
  const Plan first(backend(), small);
  Job job(first, Op::kForward, map, {.workspace = Workspace::kNone});
  const auto run_cycles = [&](int count) {
    for (int cycle = 0; cycle < count; ++cycle) {
      const Plan plan(backend(), small);
      Arguments arguments = job.arguments();
      arguments.plan = plan.get();
      check(invoke(arguments));
    }
  };
  run_cycles(10);
  const size_t before = free_device_bytes();
  run_cycles(1000);
  EXPECT_GE(free_device_bytes(), before);
  const Values output = job.result();
  EXPECT_TRUE(same_bits(output, first.run(Op::kForward, map)));
}

TEST_P(Exclusive, FullDeviceGivesOutOfMemoryAndRecovers) {
  if (!environment_flag("HEALFFT_TEST_FILL_GPU"))
    GTEST_SKIP() << "takes all free GPU memory: set HEALFFT_TEST_FILL_GPU=1";
  const Spec hungry = {.nside = 1024, .lmax = 4096};
  const Plan plan(backend(), hungry);
  const Values map = random_input(hungry, Op::kForward);
  // With its own workspace, so that no memory pool is left holding enough for the next call.
  const Values expected = plan.run(Op::kForward, map);
  Job job(plan, Op::kForward, map, {.workspace = Workspace::kNone});
  {
    const std::vector<Allocation> taken = take_nearly_all_memory();
    const healfft_plan_desc desc = to_desc(hungry, backend());
    healfft_plan* refused = nullptr;
    EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &refused), {}, HEALFFT_ERROR_OUT_OF_MEMORY));
    healfft_plan_destroy(refused);
    EXPECT_TRUE(is_refusal(invoke(job.arguments()), {}, HEALFFT_ERROR_OUT_OF_MEMORY));
  }
  EXPECT_TRUE(job.output().buffer().is_clear());
  job.enqueue();
  EXPECT_TRUE(same_bits(job.result(), expected));
  EXPECT_TRUE(same_bits(Plan(backend(), hungry).run(Op::kForward, map), expected));
}

}  // namespace
}  // namespace healfft_test
