#include "src/grid/latitude.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace healfft::core {
namespace {

// The recurrences take logarithms of sin(theta), and no harmonic can tell a pole from a point this close to it.
constexpr long double kLeastHalfSine = 0x1p-100L;

// Past the turning point m = l sin(theta) + |spin|, a harmonic falls at least as fast as the Bessel function J_m does
// past its own, that is like exp(-0.94 excess^1.5 / turning^0.5). The constant covers small arguments.
double cut_off_order(double turning) { return turning + 14.5 * std::cbrt(turning) + 12; }

}  // namespace

Latitude Latitude::of_colatitude(long double theta) {
  const long double half_sine = std::max(std::sin(theta / 2), kLeastHalfSine);
  return {std::cos(theta), 2 * half_sine * half_sine};
}

long double Latitude::sine() const { return std::sqrt(versine * (1 + cosine)); }

long double Latitude::colatitude() const {
  const bool is_pole = versine <= 2 * kLeastHalfSine * kLeastHalfSine;
  return is_pole ? 0 : std::atan2(sine(), cosine);
}

int32_t Latitude::highest_order(int32_t lmax, int32_t spin) const {
  const auto turning = static_cast<double>((lmax + 0.5L) * sine()) + std::abs(spin);
  return static_cast<int32_t>(cut_off_order(turning));
}

double least_turning_order(int32_t m) {
  double below = 0;
  for (int32_t halvings = 1; halvings <= 24; ++halvings) {
    if (const double trial = below + std::ldexp(m, -halvings); cut_off_order(trial) < m) below = trial;
  }
  return below;
}

}  // namespace healfft::core
