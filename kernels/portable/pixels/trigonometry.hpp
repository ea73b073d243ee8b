// Sines and arc tangents. The quick ones err by a few units in the last place, and the rounded ones give the nearest
// double. The faithful ones are for where the last bit counts, as it does for a point on a pixel's edge.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/base/complex.hpp"
#include "kernels/portable/base/double_double.hpp"

namespace healfft::core {

constexpr double kQuarterTurn = std::numbers::pi / 2;
constexpr double kRestOfQuarterTurn = 6.123233995736766e-17;

// A product that no compiler fuses with the sum that follows it.
HEALFFT_HD double rounded_product(double a, double b) { return std::fma(a, b, 0.0); }

// From the constant term up.
template <class... Higher>
HEALFFT_HD double polynomial([[maybe_unused]] double x, double constant, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return constant;
  } else {
    return constant + x * polynomial(x, higher...);
  }
}

// exp(i angle), for 0 <= angle <= 2 pi.
HEALFFT_HD ComplexDouble quick_phase(double angle) {
  const auto quadrant = static_cast<int32_t>(angle * (1 / kQuarterTurn) + 0.5);  // NOLINT(*-incorrect-roundings)
  const double x = (angle - quadrant * kQuarterTurn) - quadrant * kRestOfQuarterTurn;
  const double square = x * x;
  const double cosine = polynomial(square, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800,
                                   1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000);
  const double sine = x + x * square *
                              polynomial(square, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                         1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000);
  // The quadrant's own phase, by arithmetic, since a branch would be mispredicted.
  const int32_t sign = 1 - (quadrant & 2);
  const int32_t odd = quadrant & 1;
  return ComplexDouble{cosine, sine} * ComplexDouble{1.0 * (sign * (1 - odd)), 1.0 * (sign * odd)};
}

// atan2(y, x), but 0 where both are 0.
HEALFFT_HD double quick_angle(double y, double x) {
  const double low = lesser(std::fabs(x), std::fabs(y));
  const double high = greater(std::fabs(x), std::fabs(y));
  if (high == 0) return 0;
  const auto from_diagonal = static_cast<double>(low > (std::numbers::sqrt2 - 1) * high);
  const double t = (low - from_diagonal * high) / (high + from_diagonal * low);
  // Interpolates (atan(t) - t) / t^3 at Chebyshev's nodes in t^2.
  const double rest =
      polynomial(t * t, -0.3333333333333333, 0.19999999999995516, -0.14285714284665682, 0.11111111015187018,
                 -0.0909090457530649, 0.07692183125376892, -0.06664510525508936, 0.05858140904866328,
                 -0.05085407834589484, 0.039230447784793086, -0.019175404711104925);
  const double from_axis = from_diagonal * (kQuarterTurn / 2) + (t + t * t * t * rest);
  const auto steep = static_cast<double>(std::fabs(y) > std::fabs(x));
  const auto backward = static_cast<double>(x < 0);
  const double acute = steep * kQuarterTurn + (1 - 2 * steep) * from_axis;
  return std::copysign(backward * std::numbers::pi + (1 - 2 * backward) * acute, y);
}

struct LongPhase {
  DoubleDouble cosine;
  DoubleDouble sine;
};

// The same to 22 digits. Taylor's series need the long type only in their first terms, which are scaled to be whole.
HEALFFT_HD LongPhase long_phase(double angle) {
  const auto quadrant = static_cast<int32_t>(angle * (1 / kQuarterTurn) + 0.5);  // NOLINT(*-incorrect-roundings)
  const DoubleDouble x =
      DoubleDouble{angle - quadrant * kQuarterTurn} - DoubleDouble{1.0 * quadrant} * DoubleDouble{kRestOfQuarterTurn};
  const DoubleDouble square = x * x;
  const auto series = [&](int32_t odd) {
    double tail = 0;
    HEALFFT_UNROLL(8)
    for (int32_t n = 22 + odd; n > 8 + odd; n -= 2) tail = (1 - tail) * square.high * (1.0 / (n * (n - 1)));
    DoubleDouble sum = DoubleDouble::exact_sum(1, -tail);
    double scale = 1;
    HEALFFT_UNROLL(4)
    for (int32_t n = 8 + odd; n > 1; n -= 2) {
      scale *= n * (n - 1);
      sum = DoubleDouble{scale} - square * sum;
    }
    return sum / DoubleDouble{scale};
  };
  const DoubleDouble sign{1.0 - (quadrant & 2)};
  const DoubleDouble cosine = sign * series(0);
  const DoubleDouble sine = sign * x * series(1);
  return (quadrant & 1) == 0 ? LongPhase{cosine, sine} : LongPhase{DoubleDouble{} - sine, cosine};
}

HEALFFT_HD ComplexDouble rounded_phase(double angle) {
  const LongPhase phase = long_phase(angle);
  return {phase.cosine.high, phase.sine.high};
}

// One step of Newton's method from the quick angle.
HEALFFT_HD double rounded_angle(double y, double x) {
  if (x == 0 && y == 0) return 0;
  const double near = std::fabs(quick_angle(y, x));
  const auto [cosine, sine] = long_phase(near);
  const DoubleDouble across = DoubleDouble{std::fabs(y)} * cosine - DoubleDouble{x} * sine;
  return std::copysign(near + across.high / (x * cosine.high + std::fabs(y) * sine.high), y);
}

// healpy's bits are those of the host's library. glibc's are the nearest double but for one argument in 700, while
// CUDA's often are not.
#ifdef __CUDA_ARCH__
HEALFFT_HD double faithful_cosine(double angle) { return rounded_phase(angle).re; }
HEALFFT_HD ComplexDouble faithful_phase(double angle) { return rounded_phase(angle); }
HEALFFT_HD double faithful_angle(double y, double x) { return rounded_angle(y, x); }
#else
HEALFFT_HD double faithful_cosine(double angle) { return std::cos(angle); }
HEALFFT_HD ComplexDouble faithful_phase(double angle) { return {std::cos(angle), std::sin(angle)}; }
HEALFFT_HD double faithful_angle(double y, double x) { return x == 0 && y == 0 ? 0 : std::atan2(y, x); }
#endif

}  // namespace healfft::core
