// A process that sees no GPU, whether for want of a driver, a device or the back end.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/checks.h"
#include "support/device.h"

namespace healfft_test {
namespace {

void expect_only_host_plans() {
  EXPECT_EQ(healfft_backend_available(HEALFFT_BACKEND_CUDA), 0);
  EXPECT_TRUE(is_refusal(HEALFFT_ERROR_INVALID_ARGUMENT, {"CUDA"}));
  const healfft_plan_desc desc = healfft_sht_desc(4, 8);
  healfft_plan* plan = nullptr;
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &plan), {"CUDA"}, HEALFFT_ERROR_BACKEND_UNAVAILABLE));
  }
  EXPECT_EQ(plan, nullptr);
  EXPECT_EQ(std::string(healfft_last_error()).find("insufficient"), std::string::npos) << healfft_last_error();
#ifdef HEALFFT_TEST_CPU
  EXPECT_TRUE(is_refusal(HEALFFT_ERROR_INVALID_ARGUMENT, {"HEALFFT_BACKEND_AUTO"}));
  expect_operators_match_reference(Plan(HEALFFT_BACKEND_CPU, {.nside = 4, .lmax = 8}));
#endif
}

[[noreturn]] void check_with_gpus_hidden() {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  expect_only_host_plans();
  std::ostringstream mapped_files;
  mapped_files << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_NE(mapped_files.str().find("libhealfft.so"), std::string::npos);
  EXPECT_EQ(mapped_files.str().find("libcufft.so"), std::string::npos);
  std::_Exit(testing::Test::HasFailure() ? 1 : 0);
}

// CUDA reads the variable once, so this needs a fresh process, which the "threadsafe" style starts.
TEST(Availability, HiddenGpuGivesOneClearStatusAndLoadsNoCufft) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(check_with_gpus_hidden(), testing::ExitedWithCode(0), "");
}

TEST(Availability, MatchesTheBuildAndTheMachine) {
#ifdef HEALFFT_TEST_CPU
  EXPECT_EQ(healfft_backend_available(HEALFFT_BACKEND_CPU), 1);
#else
  EXPECT_EQ(healfft_backend_available(HEALFFT_BACKEND_CPU), 0);
  const healfft_plan_desc desc = to_desc({}, HEALFFT_BACKEND_CPU);
  healfft_plan* plan = nullptr;
  EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &plan), {"CPU"}, HEALFFT_ERROR_BACKEND_UNAVAILABLE));
#endif
  if (gpu_count() == 0) {
    expect_only_host_plans();
  } else {
    EXPECT_EQ(healfft_backend_available(HEALFFT_BACKEND_CUDA), 1);
  }
}

}  // namespace
}  // namespace healfft_test
