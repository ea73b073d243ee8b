// Reads and writes a caller's maps, with their ordering, pixel factors and UNSEEN pixels.
#pragma once

#include <cmath>
#include <cstdint>

#include "healfft/healfft.h"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/grid/pixel_order.hpp"
#include "kernels/portable/grid/ring.hpp"

namespace healfft::core {

template <class T>
HEALFFT_HD bool is_unseen(T value) {
  return std::fabs(value - static_cast<T>(HEALFFT_UNSEEN)) <= static_cast<T>(-1e-5 * HEALFFT_UNSEEN);
}

// A complex map is two real fields, with pixel_stride 2 and component_stride 1.
struct MapView {
  Fields fields;
  Fields factors = {};  // no data if there are none
  int32_t pixel_stride = 1;
  PixelOrder order = {};
  bool zero_unseen = false;

  // Whether each ring is simply a run of reals.
  HEALFFT_HD bool is_plain() const { return !order.is_xy() && is_plain_unless_xy(); }
  HEALFFT_HD bool is_plain_unless_xy() const {
    return pixel_stride == 1 && !order.is_nested() && factors.array.data == nullptr && !zero_unseen;
  }
  HEALFFT_HD bool has_options() const { return pixel_stride != 1 || factors.array.data != nullptr || zero_unseen; }

  HEALFFT_HD MapView from_item(int64_t item) const {
    MapView view = *this;
    view.fields = fields.from_item(item);
    return view;
  }

  template <class T>
  HEALFFT_HD void assume() {
    fields.array.assume<T>();
    factors.array.assume<T>();
  }
};

// The pixels of one ring of one field, in order of longitude. Not of an XY map, which goes through CopyTiles.
class RingPixels {
 public:
  HEALFFT_HD RingPixels(const MapView& view, int32_t field, const Ring& ring)
      : values_(view.fields[field]),
        factors_(view.factors[field]),
        first_pixel_(ring.first_pixel),
        ring_number_(ring.number),
        pixel_stride_(view.pixel_stride),
        order_(view.order.without_xy()),
        zero_unseen_(view.zero_unseen),
        plain_(view.is_plain_unless_xy()) {}

  HEALFFT_HD int64_t pixel(int32_t j) const { return order_.pixel(first_pixel_, ring_number_, j); }

  template <class T>
  HEALFFT_HD T load(int32_t j) const {
    const int64_t index = pixel(j);
    const T value = values_.load<T>(index * pixel_stride_);
    return scaled(zero_unseen_ && is_unseen(value) ? T{0} : value, index);
  }

  template <class T>
  HEALFFT_HD void store(int32_t j, T value) const {
    store_pixel(pixel(j), value);
  }

  // By the pixel's index in the map, whatever its ring.
  template <class T>
  HEALFFT_HD void store_pixel(int64_t index, T value) const {
    values_.store(index * pixel_stride_, scaled(value, index));
  }

  // Pixels 2j and 2j + 1 as one complex number.
  template <class T>
  HEALFFT_HD Complex<T> load_two(int32_t j) const {
    if (plain_) return values_.load_complex<T>(first_pixel_ + int64_t{2} * j);
    return {load<T>(2 * j), load<T>(2 * j + 1)};
  }

  // The same as an array, or null if that would skip an option.
  template <class T>
  HEALFFT_HD Complex<T>* as_array() const {
    T* first = values_.at<T>(first_pixel_);
    const bool is_aligned = reinterpret_cast<uintptr_t>(first) % sizeof(Complex<T>) == 0;
    return plain_ && is_aligned && !values_.accumulate ? reinterpret_cast<Complex<T>*>(first) : nullptr;
  }

  template <class T>
  HEALFFT_HD void store_two(int32_t j, Complex<T> value) const {
    if (plain_) {
      values_.store_complex(first_pixel_ + int64_t{2} * j, value);
    } else {
      store(2 * j, value.re);
      store(2 * j + 1, value.im);
    }
  }

 private:
  template <class T>
  HEALFFT_HD T scaled(T value, int64_t index) const {
    return factors_.data == nullptr ? value : value * factors_.load<T>(index);
  }

  RealArray values_;
  RealArray factors_;
  int64_t first_pixel_;
  int32_t ring_number_;
  int32_t pixel_stride_;
  PixelOrder order_;
  bool zero_unseen_;
  bool plain_;
};

}  // namespace healfft::core
