// Walks coefficients in runs that are contiguous in memory, whatever their layout.
#pragma once

#include <cstdint>

#include "kernels/portable/transform/alm_tile.hpp"

namespace healfft::core {

// One task's stored entries: some degrees of one m, or some orders of one l. A dense layout stores |m| > l too.
struct AlmRun {
  static constexpr int32_t kLongest = 1024;

  HEALFFT_HD AlmRun(const AlmLayout& layout, int32_t task) : along_l(runs_along_l(layout)) {
    const int32_t row = all(layout).row(task);
    const int32_t start = all(layout).start(task);
    m = along_l ? layout.orders.m(row) : start - (layout.both_signs ? layout.mmax : 0);
    l = along_l ? m + start : row;
    const int32_t orders = layout.kind == HEALFFT_ALM_DENSE ? stored_orders(layout) : lesser(l, layout.mmax) + 1;
    length = lesser(kLongest, along_l ? layout.lmax + 1 - l : orders - start);
    offset = listed_offset(layout, l, m, along_l ? row : m);
    step = along_l ? layout.degree_step(l, m) : 2;
  }

  static int32_t count(const AlmLayout& layout) { return all(layout).count(); }

  // Calls body(l, m, its offset in reals) for each entry.
  template <class Team, class Body>
  HEALFFT_HD void for_each(Team team, Body body) const {
    team.for_each(length,
                  [&](int32_t i) { body(along_l ? l + i : l, along_l ? m : m + i, offset + int64_t{step} * i); });
  }

  bool along_l;
  int32_t l;  // of the first entry, like the next two
  int32_t m;
  int64_t offset;
  int32_t step;
  int32_t length;  // below 1 past the end of a row

 private:
  static HEALFFT_HD RowTasks<kLongest> all(const AlmLayout& layout) {
    if (runs_along_l(layout)) return {stored_orders(layout), layout.lmax + 1};
    return {layout.lmax + 1, stored_orders(layout)};
  }
};

}  // namespace healfft::core
