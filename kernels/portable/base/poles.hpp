// Colatitudes that rounding has taken past a pole.
#pragma once

#include <numbers>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

// Two units in the last place of pi as a float: a theta that was once a float may be a double by now.
constexpr double kPoleSlack = 0x1p-21;

// The pole, for a theta that is beyond it by no more than the slack. Any other is kept, however near to a pole.
HEALFFT_HD double snapped_to_pole(double theta) {
  constexpr double kPi = std::numbers::pi;
  if (theta < 0 && theta >= -kPoleSlack) return 0;
  return theta > kPi && theta <= kPi + kPoleSlack ? kPi : theta;
}

}  // namespace healfft::core
