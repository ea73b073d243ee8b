// Coupling matrices and apodisation through healfft.hpp, on host arrays.
#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

#include <numbers>

namespace {

using Doubles = std::vector<double>;

TEST(CppCoupling, ChecksItsArraysAndBinsTheFullSky) {
  const healfft_coupling_form form{};
  const std::vector<int64_t> edges{0, 2, 3};
  healfft_coupling_desc desc = healfft_coupling_desc_of(2, 0, &form, 1);
  desc.backend = HEALFFT_BACKEND_CPU;
  desc.row_edges = edges.data();
  desc.row_bin_count = 2;
  const healfft::CouplingPlan plan(desc);
  const Doubles spectrum{4 * std::numbers::pi};
  Doubles matrix(plan.matrices_count());
  plan.compute(spectrum, {}, Doubles{1, 3, 5}, matrix);
  const Doubles expected{1, 1, 0, 0, 0, 1};
  ASSERT_EQ(matrix.size(), expected.size());
  for (size_t i = 0; i < matrix.size(); ++i) EXPECT_NEAR(matrix[i], expected[i], 1e-15);

  std::vector<float> floats(6);
  EXPECT_THROW(plan.compute(spectrum, {}, {}, floats), healfft::Error);
  EXPECT_THROW(plan.compute(matrix, {}, {}, matrix), healfft::Error);
  EXPECT_THROW(plan.compute(spectrum, Doubles(2), {}, matrix), healfft::Error);
  EXPECT_THROW(plan.compute(spectrum, {}, Doubles(4), matrix), healfft::Error);
}

TEST(CppCoupling, ApodizesInPlace) {
  healfft_plan_desc desc = healfft_sht_desc(1, 0);
  desc.backend = HEALFFT_BACKEND_CPU;
  const healfft::Plan plan(desc);
  Doubles mask(12, 1);
  mask[4] = 0;
  plan.apodize(HEALFFT_TAPER_C2, std::numbers::pi, mask, mask);
  EXPECT_NEAR(mask[5], (1 - std::cos(std::numbers::pi / std::numbers::sqrt2)) / 2, 1e-15);
  EXPECT_NEAR(mask[6], 1, 1e-15);
  EXPECT_THROW(plan.apodize(HEALFFT_TAPER_C2, 1, Doubles(11), mask), healfft::Error);
}

}  // namespace
