// The orders that a ring does not keep.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/ring_modes.hpp"

namespace healfft::core {

// Columns from `dropped` on are zero. One from `nyquist` up to there is the order of half the ring's length.
struct LimitedRing {
  Ring ring;
  int32_t first = 0;  // the first column to write
  int32_t nyquist = 0;
  int32_t dropped = 0;
};

// Copies ring modes, with those zeros and with a factor at that order. A team owns a span of one ring's columns. A lane
// reads only what it writes, so `to` may be `from`.
template <class Real>
struct DropOrders {
  using Arithmetic = Real;

  const LimitedRing* rings;
  RowTasks<256> rows;
  ModeView from;
  ModeView to;
  int32_t fields;
  bool halves_nyquist;

  Tasks tasks() const { return {rows.count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const LimitedRing limited = rings[rows.row(task)];
    const RealArray source = in_arithmetic<Real>(from.fields[field]) + from.offset(limited.ring);
    const RealArray sink = in_arithmetic<Real>(to.fields[field]) + to.offset(limited.ring);
    const bool stored_twice = to.is_by_column() && limited.ring.on_equator;
    rows.for_each(team, task, limited.ring.columns - limited.first, [&](int32_t i) {
      const int64_t column = limited.first + i;
      Complex<Real> mode{};
      if (column < limited.dropped) mode = source.load_complex<Real>(column * from.column_stride());
      if (halves_nyquist && column >= limited.nyquist) mode = Real{0.5} * mode;
      sink.store_complex(column * to.column_stride(), mode);
      if (stored_twice) sink.store_complex(column * to.column_stride() + 2, mode);
    });
  }
};

}  // namespace healfft::core
