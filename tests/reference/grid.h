// The rings of HEALPix and of other grids, in long double.
#pragma once

#include <cstdint>
#include <numbers>
#include <vector>

#include "support/spec.h"

namespace healfft_test::reference {

using Real = long double;
inline constexpr Real kPi = std::numbers::pi_v<Real>;

struct Ring {
  int64_t first_pixel;
  int64_t pixel_count;
  Real phi0;
  Real cos_theta;
  Real sin_half_theta;
  Real cos_half_theta;
  Real weight = 0;  // of each pixel; HEALPix's depends on the plan

  Real sin_theta() const { return 2 * sin_half_theta * cos_half_theta; }
  Real phi(int64_t pixel) const { return phi0 + 2 * kPi * pixel / pixel_count; }
};

// Rings count from 1.
Ring ring_of(int64_t nside, int64_t ring);
Ring ring_of(const Spec& spec, int64_t ring);
// The RING number of a pixel.
int64_t ring_number(int64_t nside, int32_t ordering, int64_t pixel);
// For each RING pixel, its number in the ordering.
std::vector<int64_t> pixel_numbers(int64_t nside, int32_t ordering);

}  // namespace healfft_test::reference
