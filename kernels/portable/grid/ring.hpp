// One ring as the kernels see it.
#pragma once

#include <cstdint>

#include "kernels/portable/grid/healpix.hpp"

namespace healfft::core {

constexpr int32_t kNoPhases = -1;

// Where its data lies within a field.
struct Ring {
  int64_t first_pixel = 0;
  int64_t first_mode = 0;
  int32_t number = 0;  // in the whole grid
  int32_t length = 0;
  int32_t columns = 0;   // modes stored; those of higher m are zero
  int32_t slot = 0;      // twice its pair's place from the equator, and 1 more in the south
  bool shifted = false;  // whether the modes' phase refers to a point half a pixel west of the first pixel
  bool on_equator = false;
  int32_t phase_row = kNoPhases;  // for any other phi0 than those two

  // Whether it has what HEALPix's rings have: an even length, and no need of a table of phases.
  HEALFFT_HD bool is_simple() const { return length % 2 == 0 && phase_row == kNoPhases; }
};

// Where it lies on the sphere.
struct RingAngles {
  struct Vector {
    double x;
    double y;
    double z;
  };

  double cosine = 0;  // of theta
  double sine = 1;
  double phi0 = 0;  // within half a turn of 0

  // From its parts along the ring's own axes at phi = 0.
  HEALFFT_HD Vector vector(double outward, double south, double east) const {
    return {outward * sine + south * cosine, east, outward * cosine - south * sine};
  }
};

}  // namespace healfft::core
