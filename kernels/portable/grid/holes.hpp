// The pixels of a map that no ring has.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/map_view.hpp"

namespace healfft::core {

constexpr int64_t kLongestHole = 16384;  // a longer one is cut up, so that teams share it

struct Hole {
  int64_t first;
  int64_t end;
};

struct Holes {
  const Hole* ascending = nullptr;
  int32_t count = 0;

  HEALFFT_HD bool contain(int64_t pixel) const {
    int32_t started = 0;
    for (int32_t most = count; started < most;) {
      const int32_t middle = (started + most) / 2;
      if (ascending[middle].first <= pixel) {
        started = middle + 1;
      } else {
        most = middle;
      }
    }
    return started > 0 && pixel < ascending[started - 1].end;
  }
};

// A team owns one hole.
struct ClearHoles {
  Holes holes;
  MapView maps;
  int32_t fields;
  double value = 0;

  Tasks tasks() const { return {holes.count, fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const Hole hole = holes.ascending[task];
    const RealArray map = maps.fields[field];
    team.for_each(static_cast<int32_t>(hole.end - hole.first),
                  [&](int32_t i) { map.store((hole.first + i) * maps.pixel_stride, value); });
  }
};

}  // namespace healfft::core
