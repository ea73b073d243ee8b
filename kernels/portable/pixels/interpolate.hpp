// values[item][field][point] = sum over taps of weight maps[item][field][pixel], and a spin pair times the turn.
// A team owns a run of points for a few items, and a lane a point at a time, whose stencil it finds once for them all.
#pragma once

#include <cstdint>

#include "kernels/portable/pixels/real_fields.hpp"
#include "kernels/portable/pixels/stencils.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"

namespace healfft::core {

template <class Stencil>
struct Interpolate {
  static constexpr int32_t kResidentBlocks = 8;
  static constexpr int32_t kItemsTogether = 4;

  Stencil stencil;
  RealFields maps;
  RealFields values;
  int32_t items;

  Tasks tasks() const { return {PointTasks{stencil.count()}.tasks().count, ceil_div(items, int32_t{kItemsTogether})}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t group) const {
    PointTasks{stencil.count()}.for_each(team, task, [&](int64_t point) { apply(stencil.taps(point), point, group); });
  }

  // A core finds the stencils of some points before it reads any, so that their misses of the cache overlap.
  void operator()(SerialTeam /*team*/, int32_t task, int32_t group) const {
    constexpr int64_t kAhead = 16;
    const int64_t end = lesser((task + int64_t{1}) * PointTasks::kSpan, stencil.count());
    const RealArray map = maps.of(group * kItemsTogether, 0);
    for (int64_t first = int64_t{task} * PointTasks::kSpan; first < end; first += kAhead) {
      Taps<Stencil::kTaps> taps[kAhead];
      const int64_t count = lesser(kAhead, end - first);
      for (int64_t i = 0; i < count; ++i) {
        taps[i] = stencil.taps(first + i);
        for (const int64_t pixel : taps[i].pixels) prefetch_on_cpu((map + pixel * maps.step).data);
      }
      for (int64_t i = 0; i < count; ++i) apply(taps[i], first + i, group);
    }
  }

 private:
  HEALFFT_HD void apply(const Taps<Stencil::kTaps>& taps, int64_t point, int32_t group) const {
    const int32_t end = lesser((group + 1) * kItemsTogether, items);
    const int32_t unturned = Stencil::kTurns ? maps.first_spin : maps.per_item;
    HEALFFT_UNROLL(1)
    for (int32_t item = group * kItemsTogether; item < end; ++item) {
      const auto read = [&](int32_t field) {
        const RealArray map = maps.of(item, field);
        return map.is_float() ? sum(map.at<float>(0), taps) : sum(map.at<double>(0), taps);
      };
      const auto write = [&](int32_t field, double value) { values.of(item, field).store(point * values.step, value); };
      HEALFFT_UNROLL(1)
      for (int32_t field = 0; field < unturned; ++field) write(field, read(field));
      if (unturned == maps.per_item) continue;
      const ComplexDouble turned = ComplexDouble{read(unturned), read(unturned + 1)} * taps.turn;
      write(unturned, turned.re);
      write(unturned + 1, turned.im);
    }
  }

  template <class Real>
  HEALFFT_HD double sum(const Real* map, const Taps<Stencil::kTaps>& taps) const {
    double total = taps.weights[0] * map[taps.pixels[0] * maps.step];
    HEALFFT_UNROLL(4)
    for (int32_t tap = 1; tap < Stencil::kTaps; ++tap) total += taps.weights[tap] * map[taps.pixels[tap] * maps.step];
    return total;
  }
};

}  // namespace healfft::core
