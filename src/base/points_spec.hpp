// How a points plan meets its tolerance. Its fine grid is the plan's own grid.
#pragma once

#include <cstdint>

namespace healfft::core {

// The Kaiser-Bessel function I0(beta sqrt(1 - (2 x / width)^2)) / I0(beta) of a distance x in cells.
struct Window {
  int32_t width = 0;
  double beta = 0;
};

struct PointsSpec {
  Window window;
  // Of the resampling that carries the recurrence's nodes to the fine grid; see ResamplingGrid.
  int32_t nodes = 0;
  double sharpness = 0;
};

}  // namespace healfft::core
