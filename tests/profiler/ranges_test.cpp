// What a profiler sees of calls and stages.
#include <cstdlib>

#include "profiler/recorder.hpp"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

const int kRecorderIsSet = setenv("NVTX_INJECTION64_PATH", HEALFFT_RECORDER_FILE, 1);
constexpr Spec kSht = {.nside = 4, .lmax = 8};

std::string ranges_of(const Plan& plan, Op op, const Call& call = {}) {
  const Values input = random_input(plan.spec(), op);
  Job job(plan, op, input, call);
  take_recorded_ranges();
  job.enqueue();
  job.result();
  return take_recorded_ranges();
}

HEALFFT_SUITE(Profiler, on_both());

TEST_P(Profiler, SeesStagesInsideTheirCall) {
  take_recorded_ranges();
  Plan plan(backend(), kSht);
  EXPECT_TRUE(take_recorded_ranges().starts_with("healfft_plan_create("));
  EXPECT_EQ(ranges_of(plan, Op::kInverse), "healfft_inverse(Legendre synthesis()ring inverse())");
  EXPECT_EQ(ranges_of(plan, Op::kForward, {.iterations = 1}),
            "healfft_forward(ring forward()Legendre analysis()Legendre synthesis()aliasing()Legendre analysis())");
  plan.destroy();
  EXPECT_EQ(take_recorded_ranges(), "healfft_plan_destroy()");
}

TEST_P(Profiler, SeesHostCopiesOnAGpu) {
  const std::string ranges = ranges_of(Plan(backend(), kSht), Op::kInverse, from_host({}));
  EXPECT_EQ(ranges.find("host copy()") != std::string::npos, backend() == HEALFFT_BACKEND_CUDA) << ranges;
}

TEST_P(Profiler, SeesARefusedCallEnd) {
  take_recorded_ranges();
  EXPECT_EQ(healfft_alm2cl(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr), HEALFFT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(take_recorded_ranges(), "healfft_alm2cl()");
}

}  // namespace
}  // namespace healfft_test
