// The vector algebra of iteration and of the solver.
#pragma once

#include <cstdint>

#include "kernels/portable/alm_view.hpp"
#include "kernels/portable/team.hpp"

namespace healfft::core {

// Copies coefficients between two views, so that their layouts and factors apply.
struct CopyCoefficients {
  AlmView from;
  AlmView to;
  int32_t items;

  HEALFFT_HD RowTasks<256> rows() const { return {to.layout.orders.count, to.layout.lmax + 1}; }
  Tasks tasks() const { return {rows().count(), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const AlmColumn source(from, item, rows().row(task));
    const AlmColumn sink(to, item, rows().row(task));
    const int32_t m = sink.m();
    if (rows().start(task) == 0) sink.clear_unused(team);
    rows().for_each(team, task, to.layout.lmax + 1 - m, [&](int32_t i) { sink.store(m + i, source.load(m + i)); });
  }
};

// y = x_factor x + y_factor y. An array whose factor is zero is not read.
struct CombineVectors {
  static constexpr int64_t kSpan = 512;

  int64_t size;
  double x_factor;
  RealArray x;
  double y_factor;
  RealArray y;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(size, kSpan))}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int64_t first = task * kSpan;
    team.for_each(static_cast<int32_t>(lesser(kSpan, size - first)), [&](int32_t i) {
      const double from_x = x_factor == 0 ? 0 : x_factor * x.load(first + i);
      y.store(first + i, y_factor == 0 ? from_x : from_x + y_factor * y.load(first + i));
    });
  }
};

// Partial sums of the squares of x, one for each task, in an order that depends on the size alone.
struct SumSquares {
  static constexpr int32_t kLanes = 32;
  static constexpr int32_t kMaxPartials = 8192;

  int64_t size;
  RealArray x;
  double* partials;

  HEALFFT_HD int64_t span() const { return round_up<int64_t>(ceil_div<int64_t>(size, kMaxPartials), 1024); }
  Tasks tasks() const { return {static_cast<int32_t>(ceil_div(size, span())), 1, kLanes * sizeof(double)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    auto* sums = reinterpret_cast<double*>(team.scratch);
    const int64_t end = lesser(size, (task + 1) * span());
    team.for_each(kLanes, [&](int32_t lane) {
      double sum = 0;
      HEALFFT_UNROLL(4)
      for (int64_t i = task * span() + lane; i < end; i += kLanes) {
        const double value = x.load(i);
        sum += value * value;
      }
      sums[lane] = sum;
    });
    team.for_each(1, [&](int32_t /*lane*/) {
      double sum = 0;
      for (int32_t lane = 0; lane < kLanes; ++lane) sum += sums[lane];
      partials[task] = sum;
    });
  }
};

}  // namespace healfft::core
