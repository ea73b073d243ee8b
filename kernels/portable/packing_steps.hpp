// Between a caller's coefficients and those of the scalar recurrence's steps.
//
// With l = m + 2k, step k has  even = scale (epsilon(l+1) a_l + epsilon(l+2) a_l+2)  and  odd = scale a_l+1.
// A task takes kPackSteps steps of one m. Its team holds a window of degrees in scratch: those, and a margin each side.
#pragma once

#include <cstdint>

#include "kernels/portable/spin_bands.hpp"
#include "kernels/portable/wigner_steps.hpp"

namespace healfft::core {

constexpr int32_t kPackWindow = 128;
constexpr int32_t kPackMargin = 4;
constexpr int32_t kPackSteps = kPackWindow / 2 - kPackMargin;

// Where an AlmView's one or two real fields lie among the scalar recurrence's coefficients.
struct ScalarCoefficients {
  Recurrence recurrence;  // no series if the spin is above kMaxBandedSpin
  StepArray array;
  int32_t components = 1;  // of an item
  int32_t first_component = 0;

  HEALFFT_HD int32_t field(int32_t item) const { return item * components + first_component; }
};

template <int32_t kFields>
class PackWindow {
 public:
  static constexpr int32_t kBytes = kPackWindow * (sizeof(double) + kFields * sizeof(Complex64));

  HEALFFT_HD explicit PackWindow(std::byte* scratch)
      : values_(reinterpret_cast<Complex64*>(scratch)),
        eps_(reinterpret_cast<double*>(values_ + kFields * kPackWindow)) {}

  HEALFFT_HD double* eps(int32_t i) const { return eps_ + i; }
  HEALFFT_HD Pair64 get(int32_t i) const { return {values_[i], kFields == 2 ? values_[kPackWindow + i] : Complex64{}}; }
  HEALFFT_HD void set(int32_t i, Pair64 pair) const {
    values_[i] = pair.first;
    if (kFields == 2) values_[kPackWindow + i] = pair.second;
  }

 private:
  Complex64* values_;
  double* eps_;
};

// kSpin is |spin| if the fields go through the bands, else 0.
template <int32_t kFields, int32_t kSpin>
struct PackCoefficients {
  AlmView alm;
  ScalarCoefficients scalar;
  int32_t items;
  int32_t first_column;
  RowTasks<kPackSteps> rows;  // columns by steps

  Tasks tasks() const { return {rows.count(), items, PackWindow<kFields>::kBytes}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = first_column + rows.row(task);
    const Series series = scalar.recurrence.series[column];
    const int32_t first_step = rows.start(task);
    const int32_t steps = lesser(kPackSteps, series.chunks * kChunkSteps - first_step);
    if (steps <= 0) return;

    const PackWindow<kFields> window(team.scratch);
    const AlmColumn source(alm, item, column);
    const int32_t window_degree = series.m + 2 * first_step - kPackMargin;
    team.for_each(2 * (steps + kPackMargin), [&](int32_t i) {
      const int32_t l = window_degree + i;
      window.set(i, kSpin == 0 ? source.load(l) : band_norm(alm.spin, l) * source.load(l));
      *window.eps(i) = epsilon(l, series.m);
    });

    const auto scalar_at = [&](int32_t i) {
      if constexpr (kSpin == 0) {
        return window.get(i);
      } else {
        return apply_bands<kSpin, false>(alm.spin, window_degree + i, series.m, window.eps(i),
                                         [&](int32_t offset) { return window.get(i + offset); });
      }
    };
    Pair64* out = scalar.array.of(series, scalar.field(item)) + first_step;
    team.for_each(steps, [&](int32_t k) {
      const int32_t i = kPackMargin + 2 * k;
      const double scale = scalar.recurrence.scale[series.first_step + first_step + k];
      const Pair64 even = scale * *window.eps(i + 1) * scalar_at(i) + scale * *window.eps(i + 2) * scalar_at(i + 2);
      const Pair64 odd = scale * scalar_at(i + 1);
      out[k] = {even.first, odd.first};
      if (kFields == 2) out[scalar.array.steps + k] = {even.second, odd.second};
    });
  }
};

// The adjoint of PackCoefficients, plus that of PackWigner.
template <int32_t kFields, int32_t kSpin>
struct UnpackCoefficients {
  AlmView alm;
  ScalarCoefficients scalar;
  WignerCoefficients wigner;
  int32_t items;
  int32_t first_column;
  RowTasks<kPackSteps> rows;  // columns by pairs of degrees

  Tasks tasks() const { return {rows.count(), items, PackWindow<kFields>::kBytes}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = first_column + rows.row(task);
    const AlmColumn sink(alm, item, column);
    const int32_t m = sink.m();
    const int32_t first_step = rows.start(task);
    const int32_t first_degree = m + 2 * first_step;
    const int32_t degrees = lesser(2 * kPackSteps, alm.layout.lmax + 1 - first_degree);
    if (degrees <= 0) return;
    if (first_step == 0) sink.clear_unused(team);

    const PackWindow<kFields> window(team.scratch);
    const bool has_scalar = scalar.recurrence.series != nullptr;
    if (has_scalar) fill(team, window, column, item, first_step - kPackMargin / 2, ceil_div(degrees, 2) + kPackMargin);

    const auto scalar_at = [&](int32_t i) {
      return i % 2 != 0 ? window.get(i) : *window.eps(i + 1) * window.get(i) + *window.eps(i) * window.get(i - 2);
    };
    const int32_t wigner_degree = greater(m, alm.lowest_degree);
    team.for_each(degrees, [&](int32_t j) {
      const int32_t l = first_degree + j;
      const int32_t i = kPackMargin + j;
      Pair64 value{};
      if constexpr (kSpin == 0) {
        if (has_scalar) value = scalar_at(i);
      } else {
        value = band_norm(alm.spin, l) * apply_bands<kSpin, true>(alm.spin, l, m, window.eps(i), [&](int32_t offset) {
                  return scalar_at(i + offset);
                });
      }
      if (kFields == 2 && column < wigner.end_column && l >= wigner_degree) {
        value = value + wigner.load(column, item, l - wigner_degree);
      }
      sink.store(l, value);
    });
  }

 private:
  // Puts each step's even and odd projections at its two degrees.
  template <class Team>
  HEALFFT_HD void fill(Team team, PackWindow<kFields> window, int32_t column, int32_t item, int32_t first_step,
                       int32_t steps) const {
    const Series series = scalar.recurrence.series[column];
    team.for_each(steps, [&](int32_t k) {
      const int32_t step = first_step + k;
      Pair64 first{};
      Pair64 second{};
      if (step >= 0 && step < series.chunks * kChunkSteps) {
        const double scale = scalar.recurrence.scale[series.first_step + step];
        first = scale * scalar.array.sum_of_parts(series, scalar.field(item), step);
        if (kFields == 2) second = scale * scalar.array.sum_of_parts(series, scalar.field(item) + 1, step);
      }
      window.set(2 * k, {first.first, second.first});
      window.set(2 * k + 1, {first.second, second.second});
      *window.eps(2 * k) = epsilon(series.m + 2 * step, series.m);
      *window.eps(2 * k + 1) = epsilon(series.m + 2 * step + 1, series.m);
    });
  }
};

}  // namespace healfft::core
