// HEALPix's pixels in long double, by searching its rings. Pixels have RING numbers.
#pragma once

#include <array>
#include <utility>

#include "reference/grid.h"

namespace healfft_test::reference {

using Vector = std::array<Real, 3>;

struct Direction {
  Real theta;
  Real phi;

  static Direction of(const Vector& v);
  Vector vector() const;
};

Direction centre_of(int64_t nside, int64_t pixel);
// 0 at the pixel's centre and 1 on its edge. In HEALPix's projection of the sphere, every pixel is the same diamond.
Real distance_from(int64_t nside, int64_t pixel, Direction point);
int64_t pixel_of(int64_t nside, Direction point);

using Weights = std::vector<std::pair<int64_t, Real>>;
Weights bilinear_weights(int64_t nside, Direction point);

// The window of spin 0 or 2 up to lmax, from the centres of parts^2 parts of each pixel. Its error falls as parts^-2.
std::vector<Real> squared_window(int64_t nside, int64_t lmax, int64_t parts, int32_t spin);

}  // namespace healfft_test::reference
