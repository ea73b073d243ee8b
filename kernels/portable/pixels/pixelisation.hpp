// HEALPix at one nside and ordering: from the number of a pixel to its place, and back.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/grid/pixel_order.hpp"
#include "kernels/portable/grid/ring.hpp"
#include "kernels/portable/pixels/trigonometry.hpp"

namespace healfft::core {

using Vector3 = RingAngles::Vector;

HEALFFT_HD double dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HEALFFT_HD Vector3 cross(Vector3 a, Vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct PixelNumbers {
  static PixelNumbers of(int32_t nside, int32_t ordering) {
    return {nside, PixelOrder::of(ordering, nside), 1 / (4.0 * nside)};
  }

  int32_t nside = 0;
  PixelOrder order;
  double per_belt_ring = 0;  // of pixels

  HEALFFT_HD int64_t count() const { return pixel_count(nside); }

  HEALFFT_HD int64_t number(RingPosition at) const {
    return order.pixel(ring_first_pixel(nside, at.ring), at.ring, at.j);
  }

  HEALFFT_HD int64_t number(FacePixel pixel) const {
    if (order.is_xy()) return order.xy().index(pixel);
    if (order.is_nested()) return nested_index(order.log2_nside(), pixel);
    const RingPosition at = ring_position(nside, pixel);
    return ring_first_pixel(nside, at.ring) + at.j;
  }

  HEALFFT_HD RingPosition on_ring(int64_t pixel) const {
    return order.is_by_ring() ? of_ring_number(pixel) : ring_position(nside, of_face_number(pixel));
  }

  HEALFFT_HD FacePixel on_face(int64_t pixel) const {
    if (!order.is_by_ring()) return of_face_number(pixel);
    const RingPosition at = of_ring_number(pixel);
    return face_pixel(nside, at.ring, at.j);
  }

 private:
  HEALFFT_HD FacePixel of_face_number(int64_t pixel) const {
    return order.is_xy() ? order.xy().face_pixel(pixel) : nested_face_pixel(order.log2_nside(), pixel);
  }

  // The halves keep the root and the quotient away from whole numbers.
  HEALFFT_HD RingPosition of_ring_number(int64_t pixel) const {
    const int64_t cap = int64_t{2} * nside * (nside - 1);
    const int64_t from_pole = lesser(pixel, count() - 1 - pixel);
    int32_t ring = 0;
    if (from_pole < cap) {
      const int32_t pair = (1 + static_cast<int32_t>(std::sqrt(static_cast<double>(2 * from_pole) + 1.5))) / 2;
      ring = pixel < cap ? pair : 4 * nside - pair;
    } else {
      ring = nside + static_cast<int32_t>((static_cast<double>(pixel - cap) + 0.5) * per_belt_ring);
    }
    return {ring, static_cast<int32_t>(pixel - ring_first_pixel(nside, ring))};
  }
};

// The tables have 4 nside + 1 entries, with the poles as the first and last.
struct Pixelisation : PixelNumbers {
  const double* thetas = nullptr;
  const ComplexDouble* tilts = nullptr;  // exp(i theta)
  double belt_step = 0;                  // of cos(theta), from ring to ring

  // Rounded as healpy's is in each ordering: a centre is a corner at twice the nside, where its last bit counts.
  HEALFFT_HD double phi(RingPosition at) const {
    const int32_t quarter = ring_quarter(nside, at.ring);
    const double steps = at.j + (ring_is_shifted(nside, at.ring) ? 0.5 : 0);
    if (quarter < nside) return steps * kQuarterTurn / quarter;
    constexpr double kPi = std::numbers::pi;
    return rounded_product(order.is_by_ring() ? steps * kPi * 0.75 : steps * (kPi * 0.75), belt_step);
  }

  HEALFFT_HD Vector3 centre(int32_t ring, ComplexDouble phase) const {
    const ComplexDouble tilt = tilts[ring];
    return {tilt.im * phase.re, tilt.im * phase.im, tilt.re};
  }
};

}  // namespace healfft::core
