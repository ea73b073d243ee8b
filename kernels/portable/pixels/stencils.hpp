// Which pixels the value at a point is made from, and with what weights. Each kind of stencil is a struct with
//
//   static constexpr int32_t kTaps;
//   static constexpr bool kTurns;          whether a field with spin is also multiplied by Taps::turn
//   int64_t count() const;                 of points
//   Taps<kTaps> taps(index) const;         a bad point has the pixel 0, and weights that are NaN
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "kernels/portable/pixels/point_list.hpp"

namespace healfft::core {

template <int32_t kCount>
struct Taps {
  int64_t pixels[kCount];
  double weights[kCount];
  ComplexDouble turn;
};

// Linear in phi along the ring on either side of the point, then linear in theta between the two. A pole stands for
// the mean of the four pixels around it.
HEALFFT_HD Taps<4> bilinear_taps(const Pixelisation& pixels, Angles at) {
  const int32_t nside = pixels.nside;
  const bool is_southern = at.theta > kQuarterTurn;
  // One ring too far, by rounding, only gives a weight just below 0.
  const double half_sine = quick_phase((is_southern ? std::numbers::pi - at.theta : at.theta) / 2).im;
  const double depth = 6 * half_sine * half_sine;  // 3 (1 - |z|)
  constexpr double kRootOfSix = std::numbers::sqrt2 * std::numbers::sqrt3;
  const auto from_pole = static_cast<int32_t>(nside * (depth < 1 ? kRootOfSix * half_sine : (1 + depth) / 2));
  const int32_t above = is_southern ? 4 * nside - 1 - from_pole : from_pole;
  const double down = (at.theta - pixels.thetas[above]) / (pixels.thetas[above + 1] - pixels.thetas[above]);
  const double quarters = quarter_turns(at);

  Taps<4> taps{};
  HEALFFT_UNROLL(2)
  for (int32_t side = 0; side < 2; ++side) {
    const int32_t ring = lesser(greater(above + side, 1), ring_count(nside));
    const bool is_pole = ring != above + side;
    const int32_t quarter = ring_quarter(nside, ring);
    const double steps = quarters * quarter - (ring_is_shifted(nside, ring) ? 0.5 : 0);
    const double whole = std::floor(steps);
    const auto wrapped = [&](int32_t j) { return j < 0 ? j + 4 * quarter : j < 4 * quarter ? j : j - 4 * quarter; };
    const int32_t west = wrapped(static_cast<int32_t>(whole) + (is_pole ? 2 : 0));
    const double share = side == 0 ? 1 - down : down;
    const double from_pole_share = above == 0 ? (1 - down) / 4 : above == ring_count(nside) ? down / 4 : 0;
    taps.pixels[2 * side] = pixels.number(RingPosition{ring, west});
    taps.pixels[2 * side + 1] = pixels.number(RingPosition{ring, wrapped(west + 1)});
    taps.weights[2 * side] = from_pole_share + (is_pole ? 0 : share * (1 - (steps - whole)));
    taps.weights[2 * side + 1] = from_pole_share + (is_pole ? 0 : share * (steps - whole));
  }
  return taps;
}

struct NearestStencil {
  static constexpr int32_t kTaps = 1;
  static constexpr bool kTurns = false;

  PixelNumbers pixels;
  PointList points;

  HEALFFT_HD int64_t count() const { return points.count; }

  HEALFFT_HD Taps<1> taps(int64_t index) const {
    const int64_t pixel = points.pixel(pixels, index);
    return {{pixel == kNoPixel ? 0 : pixel}, {pixel == kNoPixel ? kNotANumber : 1}, {}};
  }
};

struct BilinearStencil {
  static constexpr int32_t kTaps = 4;
  static constexpr bool kTurns = false;

  Pixelisation pixels;
  PointList points;

  HEALFFT_HD int64_t count() const { return points.count; }

  HEALFFT_HD Taps<4> taps(int64_t index) const {
    const Angles at = points.with_point(index, Angles{-1, 0}, [](auto point) { return angles_of(point); });
    if (at.theta < 0) return {{}, {kNotANumber, kNotANumber, kNotANumber, kNotANumber}, {}};
    return bilinear_taps(pixels, at);
  }
};

// Its points are where the pixels of a rotated map were before the rotation.
struct RotationStencil {
  static constexpr int32_t kTaps = 4;
  static constexpr bool kTurns = true;

  Pixelisation pixels;
  Vector3 back[3];   // the rows of the transposed matrix
  Vector3 old_pole;  // after the rotation
  int32_t spin;

  HEALFFT_HD int64_t count() const { return pixels.count(); }

  HEALFFT_HD Taps<4> taps(int64_t pixel) const {
    const RingPosition at = pixels.on_ring(pixel);
    const ComplexDouble east = quick_phase(pixels.phi(at));
    const Vector3 v = pixels.centre(at.ring, east);
    Taps<4> taps = bilinear_taps(pixels, angles_of(Vector3{dot(back[0], v), dot(back[1], v), dot(back[2], v)}));
    if (spin != 0) taps.turn = turn(pixels.tilts[at.ring], east);
    return taps;
  }

 private:
  // exp(i spin alpha), where the old meridian runs south at the angle alpha from the new one.
  HEALFFT_HD ComplexDouble turn(ComplexDouble tilt, ComplexDouble east) const {
    const ComplexDouble level = ComplexDouble{old_pole.x, old_pole.y} * conj(east);
    const ComplexDouble south{old_pole.z * tilt.im - level.re * tilt.re, -level.im};
    const double square = south.re * south.re + south.im * south.im;
    ComplexDouble power{1, 0};
    if (square == 0) return power;
    ComplexDouble factor = 1 / std::sqrt(square) * (spin < 0 ? conj(south) : south);
    for (int32_t bits = std::abs(spin); bits != 0; bits /= 2) {
      if (bits % 2 != 0) power = power * factor;
      factor = factor * factor;
    }
    return power;
  }
};

}  // namespace healfft::core
