// The order of the pixels in a map. All but RING are HEALPix's alone, and go face by face.
#pragma once

#include <bit>
#include <cstdint>

#include "healfft/healfft.h"
#include "kernels/portable/grid/healpix.hpp"

namespace healfft::core {

// Every form of XY is linear in a face's own x and y, with steps of 1 and nside, of either sign.
struct XyOrder {
  int32_t nside = 0;
  int32_t south_corner = 0;  // its index within a face
  int32_t x_step = 0;
  int32_t y_step = 0;

  static XyOrder of(int32_t ordering, int32_t nside) {
    enum Corner { kSouth, kEast, kNorth, kWest };
    const int32_t origin = (ordering - HEALFFT_ORDER_XY) % 4;
    const bool transposed = (origin == kEast || origin == kWest) != (ordering >= HEALFFT_ORDER_XY_CLOCKWISE);
    XyOrder order{nside, 0, transposed ? nside : 1, transposed ? 1 : nside};
    const auto reverse = [&](int32_t& step) {
      order.south_corner += (nside - 1) * step;
      step = -step;
    };
    if (origin == kEast || origin == kNorth) reverse(order.x_step);
    if (origin == kWest || origin == kNorth) reverse(order.y_step);
    return order;
  }

  // Whether neighbours in memory differ in the face's y.
  HEALFFT_HD bool is_transposed() const { return y_step == 1 || y_step == -1; }

  HEALFFT_HD int64_t index(FacePixel pixel) const {
    return int64_t{nside} * nside * pixel.face + (south_corner + pixel.x * x_step + pixel.y * y_step);
  }

  HEALFFT_HD FacePixel face_pixel(int64_t index) const {
    const auto coordinate = [&](int32_t step) {
      const auto place = static_cast<int32_t>(index / (step < 0 ? -step : step) % nside);
      return step < 0 ? nside - 1 - place : place;
    };
    return {static_cast<int32_t>(index / nside / nside), coordinate(x_step), coordinate(y_step)};
  }
};

// Ring by ring, unless it is made otherwise.
class PixelOrder {
 public:
  // NESTED needs a power of two.
  static PixelOrder of(int32_t ordering, int32_t nside) {
    PixelOrder order;
    if (ordering == HEALFFT_ORDER_NESTED) order.log2_nside_ = std::countr_zero(static_cast<uint32_t>(nside));
    if (ordering >= HEALFFT_ORDER_XY) order.xy_ = XyOrder::of(ordering, nside);
    return order;
  }

  HEALFFT_HD bool is_by_ring() const { return !is_nested() && !is_xy(); }
  HEALFFT_HD bool is_nested() const { return log2_nside_ != kNotNested; }
  HEALFFT_HD bool is_xy() const { return xy_.nside != 0; }
  HEALFFT_HD int32_t log2_nside() const { return log2_nside_; }
  HEALFFT_HD const XyOrder& xy() const { return xy_; }

  // For a kernel that never sees XY, so that it has no code for it.
  HEALFFT_HD PixelOrder without_xy() const {
    PixelOrder order;
    order.log2_nside_ = log2_nside_;
    return order;
  }

  // The index of pixel j of a ring.
  HEALFFT_HD int64_t pixel(int64_t first_pixel, int32_t ring_number, int32_t j) const {
    if (is_xy()) return xy_.index(face_pixel(xy_.nside, ring_number, j));
    return !is_nested() ? first_pixel + j : nested_pixel(log2_nside_, ring_number, j);
  }

 private:
  static constexpr int32_t kNotNested = -1;

  int32_t log2_nside_ = kNotNested;
  XyOrder xy_;
};

}  // namespace healfft::core
