// Sweeps that prepare maps for a transform, or finish them after one.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/holes.hpp"
#include "kernels/portable/grid/map_view.hpp"

namespace healfft::core {

// Where `map` is UNSEEN, so becomes `out`. A team owns a run of an item's reals.
struct MarkUnseen {
  static constexpr int64_t kSpan = 1024;

  Fields map;
  Fields out;
  uint8_t* mask;  // [item][real], or null
  int64_t reals;
  int32_t items;
  Holes holes;
  int64_t pixels;  // of a component
  int64_t reals_per_pixel;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(reals, int64_t{kSpan})), items}; }

  HEALFFT_HD bool is_in_hole(int64_t real) const {
    return holes.count > 0 && holes.contain(real / reals_per_pixel % pixels);
  }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int64_t first = task * kSpan;
    const RealArray source = map.from_item(item).array + first;
    const RealArray sink = out.from_item(item).array + first;
    team.for_each(static_cast<int32_t>(lesser(kSpan, reals - first)), [&](int32_t i) {
      const bool unseen = !is_in_hole(first + i) &&
                          (source.is_float() ? is_unseen(source.load<float>(i)) : is_unseen(source.load<double>(i)));
      if (unseen) sink.store(i, HEALFFT_UNSEEN);
      if (mask != nullptr) mask[item * reals + first + i] = unseen ? 1 : 0;
    });
  }
};

// factor = 1 + w, from a table that holds one eighth of each northern ring. docs/formats.md has its layout.
// A team owns a run of one ring.
struct ExpandPixelWeights {
  const Ring* rings;
  RowTasks<256> rows;
  int32_t nside;
  Fields tables;
  Fields factors;
  PixelOrder order;
  int32_t items;

  Tasks tasks() const { return {rows.count(), items}; }

  // Entries of the rings before this northern one.
  static HEALFFT_HD int64_t entries_before(int64_t nside, int64_t ring) {
    if (ring <= nside) return ring * ring / 4;
    const int64_t with_a_middle_pixel = nside % 2 == 0 ? (ring - nside) / 2 : 0;
    return (nside + 1) * (nside + 1) / 4 + (ring - nside - 1) * ((nside + 1) / 2) + with_a_middle_pixel;
  }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const Ring ring = rings[rows.row(task)];
    const RealArray weights = tables[item] + entries_before(nside, pair_number(nside, ring.number));
    const int32_t quarter = ring.length / 4;
    const int32_t mirror = quarter - (ring_is_shifted(nside, ring.number) ? 1 : 0);
    const RealArray sink = factors[item];
    rows.for_each(team, task, ring.length, [&](int32_t j) {
      const int32_t place = j % quarter;
      sink.store(order.pixel(ring.first_pixel, ring.number, j), 1 + weights.load(lesser(place, mirror - place)));
    });
  }
};

}  // namespace healfft::core
