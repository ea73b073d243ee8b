// out[item][i] = in[item][i] exp(i spin angles[i]). A team owns a run of one item, and a lane a value at a time.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"

namespace healfft::core {

struct RotateValues {
  static constexpr int64_t kSpan = 256;

  RealArray angles;
  Fields in;
  Fields out;
  int64_t count;
  int32_t spin;
  int32_t items;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(count, int64_t{kSpan})), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int64_t first = task * kSpan;
    const RealArray from = in.from_item(item).array + 2 * first;
    const RealArray to = out.from_item(item).array + 2 * first;
    team.for_each(static_cast<int32_t>(lesser(kSpan, count - first)), [&](int32_t i) {
      const ComplexDouble value = from.load_complex(2 * i);
      const double angle = spin * angles.load(first + i);
      to.store_complex(2 * i, value * ComplexDouble{std::cos(angle), std::sin(angle)});
    });
  }
};

}  // namespace healfft::core
