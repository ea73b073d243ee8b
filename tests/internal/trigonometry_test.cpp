// The functions that place a point on a pixel's edge. Only a GPU runs the rounded ones, so they are checked here.
#include "kernels/portable/pixels/trigonometry.hpp"

#include "support/suite.h"

namespace healfft_test {
namespace {

namespace core = healfft::core;

// In units of the last place.
long double error_of(double value, long double exact) {
  return std::abs(value - exact) / (std::nextafter(std::abs(value), 9.0) - std::abs(value));
}

HEALFFT_SUITE(Trigonometry, on_cpu());

// A long double has 11 more bits, which is the slack in a half.
TEST_P(Trigonometry, RoundedFunctionsGiveTheNearestDouble) {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const double angle = i <= 1440 ? i * M_PI / 720 : random.uniform(0, 2 * M_PI);
    const core::ComplexDouble phase = core::rounded_phase(angle);
    ASSERT_LE(error_of(phase.re, cosl(angle)), 0.501) << angle;
    ASSERT_LE(error_of(phase.im, sinl(angle)), 0.501) << angle;
    const double y = random.uniform(-1, 1) * std::pow(10, random.uniform(-9, 0));
    ASSERT_LE(error_of(core::rounded_angle(y, phase.re), atan2l(y, phase.re)), 0.501) << y << ", " << phase.re;
  }
}

// The margin for a second look at a point relies on this.
TEST_P(Trigonometry, QuickFunctionsErrInTheLastPlaceAlone) {
  Random random(2);
  for (int i = 0; i < 20'000; ++i) {
    const double angle = random.uniform(0, 2 * M_PI);
    const core::ComplexDouble phase = core::quick_phase(angle);
    ASSERT_LE(std::hypot(phase.re - cosl(angle), phase.im - sinl(angle)), 3e-16) << angle;
    ASSERT_LE(std::abs(core::quick_angle(phase.im, phase.re) - atan2l(phase.im, phase.re)), 7e-16) << angle;
  }
}

}  // namespace
}  // namespace healfft_test
