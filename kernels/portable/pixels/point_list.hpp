// A caller's list of points, in any coordinates.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "healfft/healfft.h"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/poles.hpp"
#include "kernels/portable/pixels/pixel_search.hpp"

namespace healfft::core {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t kNoPixel = -1;
constexpr int64_t kNoBadPoint = -1;  // as an unsigned number, above every index

// The least index wins, whatever the order of the calls. `first_bad` may be null.
HEALFFT_HD void report_bad_point(int64_t* first_bad, int64_t index) {
  if (first_bad == nullptr) return;
  using Word = unsigned long long;
  auto* word = reinterpret_cast<Word*>(first_bad);
  const auto bad = static_cast<Word>(index);
#ifdef __CUDA_ARCH__
  if (bad < *static_cast<volatile Word*>(word)) atomicMin(word, bad);
#else
  Word least = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (bad < least && !__atomic_compare_exchange_n(word, &least, bad, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

HEALFFT_HD Angles angles_of(Angles angles) { return angles; }
HEALFFT_HD Angles angles_of(Vector3 v) {
  return {quick_angle(std::sqrt(v.x * v.x + v.y * v.y), v.z), quick_angle(v.y, v.x)};
}

struct PointList {
  int32_t coordinates = HEALFFT_COORDINATES_THETA_PHI;
  int32_t stride = 1;  // of each array
  int64_t count = 0;
  RealArray first = {};  // holds 64-bit integers for COORDINATES_PIXEL
  RealArray second = {};
  RealArray third = {};
  int64_t* first_bad = nullptr;
  int64_t earlier = 0;  // points of the caller's list, of which this is a slice

  // Returns use(Angles) or use(Vector3); or reports a bad point, and returns `if_bad`.
  template <class Result, class Use>
  HEALFFT_HD Result with_point(int64_t index, Result if_bad, Use use) const {
    const Vector3 given = first.is_float() ? load<float>(index) : load<double>(index);
    if (coordinates == HEALFFT_COORDINATES_VECTOR) {
      const double size = std::fabs(given.x) / 4 + std::fabs(given.y) / 4 + std::fabs(given.z) / 4;
      // Keeps the squares in range, and changes no digit.
      const double scale = size > 1e100 ? 0x1p-600 : size < 1e-100 ? 0x1p600 : 1;
      if (std::isfinite(size) && (given.x != 0 || given.y != 0 || given.z != 0)) {
        return use(Vector3{scale * given.x, scale * given.y, scale * given.z});
      }
    } else {
      const double theta = snapped_to_pole(given.x);
      // A point that has crossed the south pole is in the pixel on its far side, as in healpy.
      const double phi = given.x > std::numbers::pi ? given.y + std::numbers::pi : given.y;
      if (theta >= 0 && theta <= std::numbers::pi && std::isfinite(phi)) return use(Angles{theta, phi});
    }
    report_bad_point(first_bad, earlier + index);
    return if_bad;
  }

  // Both give kNoPixel for a bad point. The first is for COORDINATES_PIXEL alone.
  HEALFFT_HD int64_t listed_pixel(const PixelNumbers& pixels, int64_t index) const {
    const int64_t listed = *first.at<int64_t>(index);
    if (listed >= 0 && listed < pixels.count()) return listed;
    report_bad_point(first_bad, earlier + index);
    return kNoPixel;
  }
  HEALFFT_HD int64_t pixel(const PixelNumbers& pixels, int64_t index) const {
    if (coordinates == HEALFFT_COORDINATES_PIXEL) return listed_pixel(pixels, index);
    return with_point(index, kNoPixel, [&](auto point) { return PixelSearch(pixels).find(point); });
  }

  HEALFFT_HD void store(int64_t index, Vector3 parts) const {
    first.store(index * stride, parts.x);
    second.store(index * stride, parts.y);
    if (coordinates == HEALFFT_COORDINATES_VECTOR) third.store(index * stride, parts.z);
  }

 private:
  // Degrees become (theta, phi) in their own precision, as they do in healpy.
  template <class Real>
  HEALFFT_HD Vector3 load(int64_t index) const {
    const Real x = *first.at<Real>(index * stride);
    const Real y = *second.at<Real>(index * stride);
    if (coordinates == HEALFFT_COORDINATES_VECTOR) return {x, y, *third.at<Real>(index * stride)};
    if (coordinates == HEALFFT_COORDINATES_THETA_PHI) return {x, y, 0};
    constexpr Real kPi = std::numbers::pi_v<Real>;
    return {kPi / 2 - std::fma(y, kPi / 180, Real{0}), std::fma(x, kPi / 180, Real{0}), 0};
  }
};

}  // namespace healfft::core
