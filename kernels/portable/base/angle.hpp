// An angle that the host knows, or that lies in the plan's memory until a kernel reads it.
#pragma once

#include <cmath>

#include "kernels/portable/base/complex.hpp"

namespace healfft::core {

struct Angle {
  double factor = 0;               // the angle itself, if none is stored
  const double* stored = nullptr;  // times that factor

  HEALFFT_HD double radians() const { return stored == nullptr ? factor : factor * *stored; }
  HEALFFT_HD ComplexDouble phase() const { return {std::cos(radians()), std::sin(radians())}; }
};

}  // namespace healfft::core
