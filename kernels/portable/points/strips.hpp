// The fine grid as the points see it: cut into strips of a warp's width, which are laid end to end.
//
// Strips overlap, and go on past both poles, so that the window of any point lies in one of them. A point's key is the
// row where its window starts, counted through all the strips.
#pragma once

#include <cstdint>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

constexpr int32_t kStripColumns = 32;
constexpr int32_t kNarrowestWindow = 4;
constexpr int32_t kWidestWindow = 16;
constexpr int32_t kWidestFloatWindow = 10;
constexpr int32_t kBadPointKey = 0;  // no window starts in the first row of a strip

struct Strips {
  int32_t rings = 0;
  int32_t ring_length = 0;  // even, and at least kStripColumns
  int32_t width = 0;        // of the window, in cells; even

  // Columns from one strip to the next.
  HEALFFT_HD int32_t step() const { return kStripColumns + 1 - width; }
  HEALFFT_HD int32_t count() const { return ceil_div(ring_length, step()); }
  HEALFFT_HD int32_t rows_before_pole() const { return width / 2 + 1; }
  HEALFFT_HD int32_t rows_each() const { return rings + width + 1; }
  HEALFFT_HD int32_t rows() const { return count() * rows_each(); }
  HEALFFT_HD int64_t pixels() const { return int64_t{rings} * ring_length; }

  HEALFFT_HD bool is_past_pole(int32_t row_in_strip) const {
    return row_in_strip < rows_before_pole() || row_in_strip >= rows_before_pole() + rings;
  }
};

// Goes down the rows of the strips.
class StripCursor {
 public:
  HEALFFT_HD StripCursor(const Strips& strips, int32_t row)
      : strips_(strips),
        ring_(row % strips.rows_each() - strips.rows_before_pole()),
        first_column_(row / strips.rows_each() * strips.step()) {}

  // Past the last strip it starts again, so any row may be read.
  HEALFFT_HD void advance() {
    if (++ring_ < strips_.rings + strips_.width / 2) return;
    ring_ = -strips_.rows_before_pole();
    first_column_ += strips_.step();
    if (first_column_ >= strips_.ring_length) first_column_ = 0;
  }

  // Where a column of this row lies in a map. Past a pole, rings come back at the opposite longitude.
  HEALFFT_HD int64_t pixel(int32_t column) const {
    int32_t ring = ring_;
    int32_t in_ring = wrapped(first_column_ + column);
    if (ring < 0 || ring >= strips_.rings) {
      ring = (ring < 0 ? 0 : 2 * strips_.rings) - 1 - ring;
      in_ring = wrapped(in_ring + strips_.ring_length / 2);
    }
    return int64_t{ring} * strips_.ring_length + in_ring;
  }

 private:
  HEALFFT_HD int32_t wrapped(int32_t column) const {
    return column < strips_.ring_length ? column : column - strips_.ring_length;
  }

  Strips strips_;
  int32_t ring_;
  int32_t first_column_;
};

}  // namespace healfft::core
