// Reductions over the rings of one real field of each item; base/reduction.hpp says what a reduction is.
// A row is a ring. An element is four pixels a quarter of it apart, which share their index maths in any ordering.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/grid/map_view.hpp"

namespace healfft::core {

template <class Real>
struct FourPixels {
  int64_t pixels[4];
  Real values[4];
  bool in_ring[4];  // all are, if its length is a multiple of 4
};

struct RingSegments {
  const Ring* rings = nullptr;
  int32_t ring_total = 0;
  MapView map;  // of one real field
  bool skip_unseen = false;
  int32_t statistic = HEALFFT_REDUCE_SUM;
  void* out = nullptr;  // [item][ring], of double or int64_t
  int64_t out_stride = 0;
  int32_t items = 0;

  HEALFFT_HD int32_t rows() const { return ring_total; }
  HEALFFT_HD int32_t length(int32_t row) const { return ceil_div(rings[row].length, 4); }

  // XY has instances of its own, since its code would cost the other orders registers.
  template <class Real, bool kXy>
  HEALFFT_HD FourPixels<Real> load_four(int32_t item, int32_t row, int32_t j) const {
    const Ring& ring = rings[row];
    FourPixels<Real> four;
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < 4; ++k) four.in_ring[k] = j + k * length(row) < ring.length;
    if (!kXy && !map.order.is_nested()) {
      HEALFFT_UNROLL(4)
      for (int32_t k = 0; k < 4; ++k) four.pixels[k] = ring.first_pixel + lesser(j + k * length(row), ring.length - 1);
    } else {
      // A quarter turn leads to the same place in the next of a row's four faces.
      int64_t face_pixels = 0;
      int64_t in_first_face = 0;
      if constexpr (kXy) {
        const XyOrder& xy = map.order.xy();
        const FacePixel pixel = face_pixel(xy.nside, ring.number, j);
        face_pixels = int64_t{xy.nside} * xy.nside;
        in_first_face = xy.index({pixel.face & ~3, pixel.x, pixel.y});
      } else {
        face_pixels = int64_t{1} << 2 * map.order.log2_nside();
        in_first_face = nested_pixel(map.order.log2_nside(), ring.number, j) & ~(3 * face_pixels);
      }
      HEALFFT_UNROLL(4)
      for (int32_t k = 0; k < 4; ++k) four.pixels[k] = in_first_face + k * face_pixels;
    }
    const Real* values = map.fields.array.at<Real>(item * map.fields.item_stride);
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < 4; ++k) four.values[k] = values[four.pixels[k] * map.pixel_stride];
    return four;
  }

  template <class Real>
  HEALFFT_HD bool skips(const FourPixels<Real>& four, int32_t k) const {
    return !four.in_ring[k] || (skip_unseen && is_unseen(four.values[k]));
  }

  template <class T>
  HEALFFT_HD void write(int32_t item, int32_t row, T result) const {
    static_cast<T*>(out)[item * out_stride + row] = result;
  }
};

// SUM, SUM_OF_SQUARES, MEAN and COUNT.
template <class Real, bool kXy = false>
struct SumRings : RingSegments {
  struct Value {
    double sum;
    int32_t count;
  };

  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<Real> && needs.is_xy == kXy; }

  HEALFFT_HD Value load(int32_t item, int32_t row, int32_t j) const {
    const FourPixels<Real> four = load_four<Real, kXy>(item, row, j);
    Value total = identity();
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < 4; ++k) {
      const Real value = four.values[k];
      const double term = statistic == HEALFFT_REDUCE_SUM_OF_SQUARES ? double{value} * value : value;
      total = combine(total, skips(four, k) ? identity() : Value{term, 1});
    }
    return total;
  }

  static HEALFFT_HD Value identity() { return {0, 0}; }
  static HEALFFT_HD Value combine(Value a, Value b) { return {a.sum + b.sum, a.count + b.count}; }

  HEALFFT_HD void store(int32_t item, int32_t row, Value total) const {
    if (statistic == HEALFFT_REDUCE_COUNT) return write<int64_t>(item, row, total.count);
    if (statistic != HEALFFT_REDUCE_MEAN) return write<double>(item, row, total.sum);
    write<double>(item, row, total.count == 0 ? HEALFFT_UNSEEN : total.sum / total.count);
  }
};

// MIN, MAX, ARGMIN and ARGMAX. A maximum is the minimum of the negated map.
template <class Real, bool kXy = false>
struct FindRingExtremes : RingSegments {
  struct Value {
    Real key;
    int64_t pixel;
  };

  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<Real> && needs.is_xy == kXy; }

  HEALFFT_HD Value load(int32_t item, int32_t row, int32_t j) const {
    const FourPixels<Real> four = load_four<Real, kXy>(item, row, j);
    const auto candidate = [&](int32_t k) {
      return skips(four, k) ? identity() : Value{sign() * four.values[k], four.pixels[k]};
    };
    // The four are in order of pixel, so only one that is skipped loses a tie to a later one.
    Value best = candidate(0);
    HEALFFT_UNROLL(3)
    for (int32_t k = 1; k < 4; ++k) {
      const Value next = candidate(k);
      best = better(best, next, best.pixel != identity().pixel);
    }
    return best;
  }

  static HEALFFT_HD Value identity() { return {static_cast<Real>(HUGE_VAL), INT64_MAX}; }

  // A total order, so that the grouping cannot matter: NaN first, then by key, then by pixel.
  static HEALFFT_HD Value combine(Value a, Value b) { return better(a, b, a.pixel < b.pixel); }

  static HEALFFT_HD Value better(Value a, Value b, bool a_is_lower) {
    const bool a_wins_by_key = a_is_lower ? a.key <= b.key : a.key < b.key;
    const bool a_wins_as_nan = std::isnan(a.key) && (a_is_lower || !std::isnan(b.key));
    const bool a_wins = a_wins_by_key || a_wins_as_nan;
    return {a_wins ? a.key : b.key, a_wins ? a.pixel : b.pixel};
  }

  HEALFFT_HD void store(int32_t item, int32_t row, Value best) const {
    const bool found = best.pixel != identity().pixel;
    if (statistic == HEALFFT_REDUCE_ARGMIN || statistic == HEALFFT_REDUCE_ARGMAX) {
      return write<int64_t>(item, row, found ? best.pixel : -1);
    }
    write<double>(item, row, found ? sign() * best.key : HEALFFT_UNSEEN);
  }

 private:
  HEALFFT_HD Real sign() const {
    return statistic == HEALFFT_REDUCE_MAX || statistic == HEALFFT_REDUCE_ARGMAX ? -1 : 1;
  }
};

}  // namespace healfft::core
