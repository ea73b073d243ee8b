// A set of points in order of their keys, and the runs that share its work out.
#pragma once

#include <cstdint>

#include "healfft/healfft.h"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/points/strips.hpp"

namespace healfft::core {

// Points from first_point, and rows of the strips from first_row, up to those of the next run.
struct Run {
  int64_t first_point;
  int64_t end_point;
  int32_t first_row;
  int32_t end_row;
};

// Marks a hole in a set's indices. It is sorted as a point on the north pole.
constexpr uint32_t kHoleBit = 1U << 31U;
static_assert(HEALFFT_MAX_POINTS <= kHoleBit);
// Raise it whenever the bytes of a set change their meaning.
constexpr int32_t kSortedPointsRevision = 1;

// List each row of the strips after the points whose key it is. A run is a piece of that list, so all runs take about
// as long, however the points cluster. Its points have keys from first_row to end_row, inclusive.
struct SortedPoints {
  int64_t count = 0;
  int32_t rows = 0;  // of the strips
  int32_t run_length = 0;
  int32_t* keys = nullptr;
  uint32_t* indices = nullptr;     // in the caller's order; they ascend within a key, but for kHoleBit
  uint8_t* columns = nullptr;      // where each window starts in its strip
  RealArray offsets = {};          // two for each, theta's and phi's: from -1 to 1 across a cell; NaN for a bad point
  RealArray phases = {};           // exp(i spin rotation) for each; no data without spin
  uint32_t* run_starts = nullptr;  // the first point of each run, then the count

  HEALFFT_HD int64_t index(int64_t point) const { return indices[point] & ~kHoleBit; }
  HEALFFT_HD bool is_hole(int64_t point) const { return (indices[point] & kHoleBit) != 0; }

  HEALFFT_HD int32_t runs() const { return static_cast<int32_t>(ceil_div<int64_t>(count + rows, run_length)); }

  HEALFFT_HD int32_t first_row(int32_t run) const {
    return static_cast<int32_t>(lesser<int64_t>(int64_t{run} * run_length - run_starts[run], rows));
  }

  HEALFFT_HD Run run(int32_t index) const {
    return {run_starts[index], run_starts[index + 1], first_row(index), first_row(index + 1)};
  }
};

}  // namespace healfft::core
