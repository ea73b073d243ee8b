// A batch of maps, or of values at points, as real fields. A complex array is two, which are interleaved.
#pragma once

#include <cstdint>

#include "kernels/portable/base/arrays.hpp"

namespace healfft::core {

struct RealFields {
  RealArray array = {};
  int64_t item_stride = 0;
  int64_t field_stride = 0;
  int32_t step = 1;        // from one element of a field to the next
  int32_t per_item = 1;    // fields
  int32_t first_spin = 1;  // an item's fields from here on are a spin pair

  HEALFFT_HD RealArray of(int64_t item, int32_t field) const {
    return array + (item * item_stride + field * field_stride);
  }
  // Counts through the fields of each item in turn.
  HEALFFT_HD RealArray operator[](int32_t field) const { return of(field / per_item, field % per_item); }

  RealFields from_item(int64_t item) const {
    RealFields later = *this;
    if (array.data != nullptr) later.array = of(item, 0);
    return later;
  }
};

}  // namespace healfft::core
