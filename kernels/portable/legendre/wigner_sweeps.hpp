// Spin fields by the direct recurrence.
//
// With D(n) the normalised d^l_mn, the modes of Q + iU and Q - iU at spin s are
//   plus = -(-1)^s sum (E + iB) D(-s),   minus = -sum (E - iB) D(s),
// and mirroring a latitude turns D(n) into (-1)^(l+m) D(-n). So the sequence n = -s gives plus in the north and minus
// in the south, and n = s gives the other two.
#pragma once

#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/alm_view.hpp"
#include "kernels/portable/legendre/recurrence.hpp"

namespace healfft::core {

// The coefficients of a range of columns' two sequences; a field is a batch item.
struct WignerCoefficients {
  Recurrence recurrence;
  StepArray array;
  int32_t end_column = 0;  // higher m do not reach the Wigner nodes

  HEALFFT_HD const Series* sequences(int32_t column) const { return recurrence.series + int64_t{2} * column; }

  template <class Real>
  HEALFFT_HD void store(int32_t column, int32_t item, int32_t step, ComplexPair<Real> eb) const {
    const Series* series = sequences(column);
    const Real half = Real{-0.5} * recurrence.reals<Real>().scale[series->first_step + step];
    const Complex<Real> plus = half * parity_sign<Real>(series->n) * (eb.first + times_i(eb.second));
    const Complex<Real> minus = half * (eb.first - times_i(eb.second));
    const Real mirror = mirror_sign<Real>(*series, step);
    array.of<Real>(series[0], item)[step] = {plus + mirror * minus, plus - mirror * minus};
    array.of<Real>(series[1], item)[step] = {minus + mirror * plus, minus - mirror * plus};
  }

  // The adjoint of store().
  template <class Real>
  HEALFFT_HD ComplexPair<Real> load(int32_t column, int32_t item, int32_t step) const {
    const Series* series = sequences(column);
    const Real half = Real{-0.5} * recurrence.reals<Real>().scale[series->first_step + step];
    const ComplexPair<Real> lower = array.sum_of_parts<Real>(series[0], item, step);
    const ComplexPair<Real> upper = array.sum_of_parts<Real>(series[1], item, step);
    const Real mirror = mirror_sign<Real>(*series, step);
    const Complex<Real> plus =
        half * parity_sign<Real>(series->n) * (lower.first + lower.second + mirror * (upper.first - upper.second));
    const Complex<Real> minus = half * (upper.first + upper.second + mirror * (lower.first - lower.second));
    return {plus + minus, over_i(plus - minus)};
  }

 private:
  template <class Real>
  static HEALFFT_HD Real mirror_sign(const Series& series, int32_t step) {
    return parity_sign<Real>(series.first_degree + step + series.m);
  }
};

template <class Real>
struct PackWigner {
  using Arithmetic = Real;

  AlmView alm;
  WignerCoefficients coefficients;
  int32_t first_column;
  RowTasks<128> rows;  // columns by steps

  static bool serves(const KernelNeeds& needs) { return needs.abs_spin != 0; }
  Tasks tasks() const { return {rows.count(), coefficients.array.tracks}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = first_column + rows.row(task);
    const Series series = *coefficients.sequences(column);
    const AlmColumn<Real> source(alm, item, column);
    rows.for_each(team, task, series.chunks * kChunkSteps, [&](int32_t step) {
      coefficients.store(column, item, step, source.load(series.first_degree + step));
    });
  }
};

// Turns the two sequences' node values into those of Q and U, or does the adjoint. In place, node by node.
template <class Real>
struct MixWignerValues {
  using Arithmetic = Real;

  SeriesJob job;
  bool adjoint;

  HEALFFT_HD RowTasks<128> rows() const { return {job.series_count / 2, job.recurrence.node_count}; }
  static bool serves(const KernelNeeds& needs) { return needs.abs_spin != 0; }
  Tasks tasks() const { return {rows().count(), job.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = rows().row(task);
    const RealArray q = in_arithmetic<Real>(job.values[item]) + column * job.column_stride;
    const RealArray u = q + job.sequence_stride;
    rows().for_each(team, task, job.recurrence.series[job.first_series + 2 * column].nodes, [&](int64_t node) {
      const int64_t north = 4 * node;
      const int64_t south = north + 2;
      const ComplexPair<Real> at_north{q.load_complex<Real>(north), u.load_complex<Real>(north)};
      const ComplexPair<Real> at_south{q.load_complex<Real>(south), u.load_complex<Real>(south)};
      const ComplexPair<Real> new_north = adjoint ? split(at_north) : merge(at_north);
      const ComplexPair<Real> new_south = adjoint ? swapped(split(at_south)) : merge(swapped(at_south));
      q.store_complex(north, new_north.first);
      q.store_complex(south, new_south.first);
      u.store_complex(north, new_north.second);
      u.store_complex(south, new_south.second);
    });
  }

 private:
  static constexpr Real kHalf = 0.5;

  static HEALFFT_HD ComplexPair<Real> swapped(ComplexPair<Real> pair) { return {pair.second, pair.first}; }
  static HEALFFT_HD ComplexPair<Real> merge(ComplexPair<Real> plus_minus) {
    return {kHalf * (plus_minus.first + plus_minus.second), kHalf * over_i(plus_minus.first - plus_minus.second)};
  }
  static HEALFFT_HD ComplexPair<Real> split(ComplexPair<Real> qu) {
    return {kHalf * (qu.first + times_i(qu.second)), kHalf * (qu.first - times_i(qu.second))};
  }
};

}  // namespace healfft::core
