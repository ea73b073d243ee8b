// From the sums of a spread to a map on the fine grid. Each sum has one owner and a fixed order.
#pragma once

#include <cstdint>

#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/points/interpolation.hpp"

namespace healfft::core {

// A task is one row of one run's carry. If no earlier run carries into that row, it adds all that do.
template <class Real>
struct AddCarries {
  using Arithmetic = Real;

  SortedPoints points;
  StripSums sums;
  int32_t width;
  int32_t fields;

  Tasks tasks() const { return {points.runs() * width, fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const int32_t first = task / width;
    const int32_t row = carried_row(first) + task % width;
    if (row >= points.rows || (first > 0 && row < carried_row(first - 1) + width)) return;
    const int32_t end = end_of_carries(first, row);
    const RealArray strip_row = in_arithmetic<Real>(sums.strips[field]) + int64_t{row} * kStripColumns;
    team.for_each(kStripColumns, [&](int32_t column) {
      LongSum<Real> sum(strip_row.load<Real>(column));
      HEALFFT_UNROLL(8)
      for (int32_t run = first; run < end; ++run) {
        sum.add(sums.carry<Real>(field, points.runs(), run, width)[(row - carried_row(run)) * kStripColumns + column]);
      }
      strip_row.store(column, sum.total());
    });
  }

 private:
  HEALFFT_HD int32_t carried_row(int32_t run) const { return points.first_row(run + 1); }

  // The first run whose carry starts after `row`. It is most often the next, so the steps start short.
  HEALFFT_HD int32_t end_of_carries(int32_t last, int32_t row) const {
    for (int32_t step = 1; step > 0;) {
      const bool reaches = last + step < points.runs() && carried_row(last + step) <= row;
      if (reaches) last += step;
      step = reaches ? 2 * step : step / 2;
    }
    return last + 1;
  }
};

// The adjoint of StripCursor::pixel(). A team owns a piece of one ring.
struct FoldStrips {
  static constexpr int32_t kSpan = 256;

  Strips strips;
  Fields sums;
  Fields fine_maps;
  int32_t fields;

  HEALFFT_HD RowTasks<kSpan> rings() const { return {strips.rings, strips.ring_length}; }
  Tasks tasks() const { return {rings().count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    if (sums.array.is_float()) {
      fold<float>(team, task, field);
    } else {
      fold<double>(team, task, field);
    }
  }

 private:
  template <class T, class Team>
  HEALFFT_HD void fold(Team team, int32_t task, int32_t field) const {
    const int32_t ring = rings().row(task);
    const int32_t first = rings().start(task);
    const T* from = sums[field].at<T>(0);
    T* to = fine_maps[field].at<T>(int64_t{ring} * strips.ring_length + first);
    const int32_t row = strips.rows_before_pole() + ring;
    const int32_t count = lesser(kSpan, strips.ring_length - first);
    team.template gather<kSpan>(
        count, [&](int32_t i) { return overlapping(from, row, first + i); }, [&](int32_t i, T sum) { to[i] = sum; });
    const auto add = [&](int32_t other_row, int32_t shift, int32_t wrap) {
      team.for_each(count, [&](int32_t i) {
        to[i] += overlapping(from, other_row, (first + i + shift) % strips.ring_length + wrap);
      });
    };
    if (first < kStripColumns) add(row, 0, strips.ring_length);
    for (const int32_t image : {-1 - ring, 2 * strips.rings - 1 - ring}) {
      const int32_t image_row = strips.rows_before_pole() + image;
      if (image_row < 0 || image_row >= strips.rows_each()) continue;
      add(image_row, strips.ring_length / 2, 0);
      add(image_row, strips.ring_length / 2, strips.ring_length);
    }
  }

  // A column lies in at most two strips. The last go on past the ring's length.
  template <class T>
  HEALFFT_HD T overlapping(const T* from, int32_t row, int32_t column) const {
    const int32_t strip = column / strips.step();
    const auto part = [&](int32_t which) {
      const int32_t place = column - which * strips.step();
      const bool present = which >= 0 && which * strips.step() < strips.ring_length && place < kStripColumns;
      return present ? from[(int64_t{which} * strips.rows_each() + row) * kStripColumns + place] : T{0};
    };
    return part(strip - 1) + part(strip);
  }
};

}  // namespace healfft::core
