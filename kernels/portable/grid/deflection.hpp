// Moves each pixel's centre along a great circle, and differentiates that; docs/algorithms.md derives the formulas.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/pixel_order.hpp"
#include "kernels/portable/grid/ring.hpp"

namespace healfft::core {

struct Deflect {
  static constexpr int32_t kSpan = 256;

  const Ring* rings;
  const RingAngles* angles;
  RowTasks<kSpan> rows;
  PixelOrder order;
  Fields deflection;  // along theta, then along phi
  Fields positions;
  Fields rotations;  // no data if they are not wanted
  int32_t items;

  Tasks tasks() const { return {rows.count(), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const Ring ring = rings[rows.row(task)];
    const RingAngles at = angles[rows.row(task)];
    rows.for_each(team, task, ring.length, [&](int32_t j) {
      const int64_t pixel = order.pixel(ring.first_pixel, ring.number, j);
      const double south = deflection[2 * item].load(pixel);
      const double east = deflection[2 * item + 1].load(pixel);
      const double half = std::sqrt(south * south + east * east) / 2;
      const double half_sinc = half == 0 ? 1 : std::sin(half) / half;
      const double sinc = half_sinc * std::cos(half);
      const double bend = -half_sinc * half_sinc / 2;  // (cos d - 1) / d^2

      // Both vectors are in a frame where the pixel has phi = 0.
      const Vector moved = at.vector(1 + 4 * half * half * bend, sinc * south, sinc * east);
      const double sine = std::sqrt(moved.x * moved.x + moved.y * moved.y);
      const ComplexDouble turn = sine == 0 ? ComplexDouble{1, 0} : 1 / sine * ComplexDouble{moved.x, moved.y};
      const double phi = wrapped(at.phi0 + kTurn * j / ring.length + std::atan2(turn.im, turn.re));
      positions[item].store_complex(2 * pixel, ComplexDouble{std::atan2(sine, moved.z), phi});
      if (rotations.array.data == nullptr) return;

      const Vector carried = at.vector(-sinc * south, 1 + bend * south * south, bend * south * east);
      const ComplexDouble level = ComplexDouble{carried.x, carried.y} * conj(turn);
      rotations[item].store(pixel, -std::atan2(level.im, level.re * moved.z - carried.z * sine));
    });
  }

 private:
  using Vector = RingAngles::Vector;
  static constexpr double kTurn = 2 * std::numbers::pi;

  static HEALFFT_HD double wrapped(double phi) { return phi < 0 ? phi + kTurn : phi >= kTurn ? phi - kTurn : phi; }
};

// With a deflection a of length d, and n = (-a_phi, a_theta) across it, a step s gives the motion
//   (s + n (n . s) (sin(d) / d - 1) / d^2,  (n . s) (1 - cos d) / d^2).
// A team owns a run of one item's pixels, and a lane a pixel at a time.
struct DeflectDerivative {
  static constexpr int64_t kSpan = 256;

  Fields deflection;  // one item
  Fields steps;       // two components
  Fields motions;     // three
  int64_t pixels;
  bool is_adjoint;
  int32_t items;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(pixels, int64_t{kSpan})), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const RealArray step = steps.from_item(item).array;
    const RealArray motion = motions.from_item(item).array;
    team.for_each(static_cast<int32_t>(lesser(kSpan, pixels - task * kSpan)), [&](int32_t i) {
      const int64_t pixel = task * kSpan + i;
      const RealArray from = is_adjoint ? motion : step;
      const RealArray to = is_adjoint ? step : motion;
      const double south = from.load(pixel);
      const double east = from.load(pixels + pixel);
      const double across_south = -deflection.array.load(pixels + pixel);
      const double across_east = deflection.array.load(pixel);
      const auto [shrink, twist] = weights(across_south * across_south + across_east * across_east);
      const double across = across_south * south + across_east * east;
      const double sideways = shrink * across + (is_adjoint ? twist * motion.load(2 * pixels + pixel) : 0);
      to.store(pixel, south + sideways * across_south);
      to.store(pixels + pixel, east + sideways * across_east);
      if (!is_adjoint) motion.store(2 * pixels + pixel, twist * across);
    });
  }

 private:
  struct Weights {
    double shrink;
    double twist;
  };

  static HEALFFT_HD Weights weights(double square) {
    if (square < 1e-4) return {(square / 20 * (1 - square / 42) - 1) / 6, 0.5 - square / 24 * (1 - square / 30)};
    const double half = std::sqrt(square) / 2;
    const double half_sinc = std::sin(half) / half;
    return {(half_sinc * std::cos(half) - 1) / square, half_sinc * half_sinc / 2};
  }
};

}  // namespace healfft::core
