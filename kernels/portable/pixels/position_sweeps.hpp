// From points to pixels, and back. A team owns a run of the list, and a lane a point at a time.
#pragma once

#include <cstdint>

#include "kernels/portable/pixels/point_list.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"

namespace healfft::core {

struct ClearFirstBad {
  int64_t* first_bad;

  Tasks tasks() const { return {first_bad == nullptr ? 0 : 1}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t /*task*/, int32_t /*field*/) const {
    team.for_each(1, [&](int32_t /*i*/) { *first_bad = kNoBadPoint; });
  }
};

struct CheckPoints {
  PixelNumbers pixels;
  PointList points;

  Tasks tasks() const { return PointTasks{points.count}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{points.count}.for_each(team, task, [&](int64_t index) {
      if (points.coordinates == HEALFFT_COORDINATES_PIXEL) {
        points.listed_pixel(pixels, index);
      } else {
        points.with_point(index, false, [](auto /*point*/) { return true; });
      }
    });
  }
};

struct FindPixels {
  static constexpr int32_t kResidentBlocks = 8;

  PixelNumbers pixels;
  PointList points;
  int64_t* found;

  Tasks tasks() const { return PointTasks{points.count}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{points.count}.for_each(team, task, [&](int64_t index) { found[index] = points.pixel(pixels, index); });
  }
};

struct FindCentres {
  static constexpr int32_t kResidentBlocks = 8;

  Pixelisation pixels;
  PointList listed;  // in COORDINATES_PIXEL; with no array, each is its own index
  PointList centres;

  Tasks tasks() const { return PointTasks{listed.count}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{listed.count}.for_each(team, task, [&](int64_t index) {
      const int64_t pixel = listed.first.data == nullptr ? listed.earlier + index : listed.listed_pixel(pixels, index);
      centres.store(index, pixel == kNoPixel ? Vector3{kNotANumber, kNotANumber, kNotANumber} : centre(pixel));
    });
  }

 private:
  HEALFFT_HD Vector3 centre(int64_t pixel) const {
    const RingPosition at = pixels.on_ring(pixel);
    if (centres.coordinates == HEALFFT_COORDINATES_VECTOR)
      return pixels.centre(at.ring, faithful_phase(pixels.phi(at)));
    const Angles angles{pixels.thetas[at.ring], pixels.phi(at)};
    if (centres.coordinates == HEALFFT_COORDINATES_THETA_PHI) return {angles.theta, angles.phi, 0};
    constexpr double kDegrees = 180 / std::numbers::pi;
    return {angles.phi * kDegrees, 90 - rounded_product(angles.theta, kDegrees), 0};
  }
};

}  // namespace healfft::core
