// Powers of the Laplacian, on coefficients.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/alm_view.hpp"
#include "kernels/portable/transform/alm_run.hpp"

namespace healfft::core {

// to_lm = (-l (l + 1) curvature)^power from_lm, and 0 at l = 0 unless the power is 0. A team owns one run of one
// component; a lane reads only what it writes, so `to` may be `from`.
struct ApplyLaplacian {
  AlmView from;
  AlmView to;
  double curvature;  // 1 / radius^2
  int32_t power;
  int32_t items;

  Tasks tasks() const { return {AlmRun::count(to.layout), items * to.fields.components}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const AlmRun run(to.layout, task);
    if (run.length < 1) return;
    const RealArray source = from.fields[field];
    const RealArray sink = to.fields[field];
    const int32_t lowest = greater(to.spin_of(field % to.fields.components), power == 0 ? 0 : 1);
    run.for_each(team, [&](int32_t l, int32_t m, int64_t at) {
      if (l < lowest || !has_order(l, m)) return to.store(sink, at, m, {});
      to.store(sink, at, m, factor(l) * from.load(source, at, m));
    });
  }

 private:
  HEALFFT_HD double factor(int32_t l) const {
    const double eigenvalue = -curvature * l * (l + 1.0);
    double product = 1;
    for (int32_t i = 0; i < power; ++i) product *= eigenvalue;
    for (int32_t i = power; i < 0; ++i) product /= eigenvalue;
    return product;
  }
};

}  // namespace healfft::core
