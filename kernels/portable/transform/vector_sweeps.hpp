// The vector algebra of iteration and of the solver.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/alm_view.hpp"
#include "kernels/portable/transform/weighted_vector.hpp"

namespace healfft::core {

// Copies coefficients between two views, so that their layouts and factors apply.
template <class Real>
struct CopyCoefficients {
  using Arithmetic = Real;

  AlmView from;
  AlmView to;
  int32_t items;

  HEALFFT_HD RowTasks<256> rows() const { return {to.layout.orders.count, to.layout.lmax + 1}; }
  Tasks tasks() const { return {rows().count(), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const AlmColumn<Real> source(from, item, rows().row(task));
    const AlmColumn<Real> sink(to, item, rows().row(task));
    const int32_t m = sink.m();
    if (rows().start(task) == 0) sink.clear_unused(team);
    rows().for_each(team, task, to.layout.lmax + 1 - m, [&](int32_t i) { sink.store(m + i, source.load(m + i)); });
  }
};

// y = x_factor x + y_factor y. An array whose factor is zero is not read.
template <class Real>
struct CombineVectors {
  using Arithmetic = Real;
  static constexpr int64_t kSpan = 512;

  Real x_factor;
  WeightedVector x;
  Real y_factor;
  RealArray y;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(x.size, kSpan))}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int64_t first = task * kSpan;
    const RealArray sum = in_arithmetic<Real>(y);
    team.for_each(static_cast<int32_t>(lesser(kSpan, x.size - first)), [&](int32_t i) {
      const Real from_x = x_factor == 0 ? 0 : x_factor * x.load<Real>(first + i);
      sum.store(first + i, y_factor == 0 ? from_x : from_x + y_factor * sum.load<Real>(first + i));
    });
  }
};

}  // namespace healfft::core
