// Between a caller's coefficients and those of the scalar recurrence's steps.
//
// The spin bands come first, then the ladder to the order m of the column's series. There, with l = m + 2k, step k has
//   even = scale (epsilon(l+1) a_l + epsilon(l+2) a_l+2)  and  odd = scale a_l+1.
// A task takes kPackSteps steps of one column. Its team holds a window of degrees: those, and a margin each side.
#pragma once

#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/legendre/order_ladder.hpp"
#include "kernels/portable/legendre/spin_bands.hpp"
#include "kernels/portable/legendre/wigner_sweeps.hpp"

namespace healfft::core {

constexpr int32_t kPackWindow = 128;
constexpr int32_t kSpinAboveTwo = 3;  // as a sweep's kSpin, any such spin that has bands

// Two degrees for the steps, two for the ladder, and one for each spin.
constexpr int32_t kWidestPackMargin = 4 + kMaxBandedSpin;
template <int32_t kSpin>
constexpr int32_t kPackMargin = kSpin == kSpinAboveTwo ? kWidestPackMargin : 6;
template <int32_t kSpin>
constexpr int32_t kPackSteps = kPackWindow / 2 - kPackMargin<kSpin>;

// The kSpin of a pair of fields: 0 if it does not go through the bands.
constexpr int32_t packed_spin(int32_t abs_spin, Precision arithmetic) {
  return has_bands(abs_spin, arithmetic) ? lesser(abs_spin, kSpinAboveTwo) : 0;
}

// Where an AlmView's one or two real fields lie among the scalar recurrence's coefficients.
struct ScalarCoefficients {
  Recurrence recurrence;  // no series if the spin has no bands
  OrderLadder ladder;
  StepArray array;
  int32_t components = 1;  // of an item
  int32_t first_component = 0;

  HEALFFT_HD int32_t field(int32_t item) const { return item * components + first_component; }
};

// Consecutive degrees of kFields fields, in a team's scratch. Each rewrite spoils a few more entries at its two ends.
template <class Real, int32_t kFields>
class PackWindow {
 public:
  static constexpr int32_t kBytes = kPackWindow * (sizeof(Real) + 2 * kFields * sizeof(Complex<Real>));

  HEALFFT_HD PackWindow(std::byte* scratch, int32_t first_degree, int32_t size)
      : values_(reinterpret_cast<Complex<Real>*>(scratch)),
        spare_(values_ + kFields * kPackWindow),
        eps_(reinterpret_cast<Real*>(spare_ + kFields * kPackWindow)),
        first_degree_(first_degree),
        size_(size) {}

  HEALFFT_HD int32_t size() const { return size_; }
  HEALFFT_HD int32_t degree(int32_t i) const { return first_degree_ + i; }
  HEALFFT_HD const Real* eps(int32_t i) const { return eps_ + i; }
  HEALFFT_HD void set_eps(int32_t i, int32_t m) const { eps_[i] = epsilon<Real>(degree(i), m); }
  HEALFFT_HD ComplexPair<Real> get(int32_t i) const {
    return {values_[i], kFields == 2 ? values_[kPackWindow + i] : Complex<Real>{}};
  }
  HEALFFT_HD void set(int32_t i, ComplexPair<Real> pair) const { write(values_, i, pair); }

  // Replaces entry i by formula(i), which may read as far as `reach` from it.
  template <class Team, class Formula>
  HEALFFT_HD void rewrite(Team team, int32_t reach, Formula formula) {
    team.for_each(size_, [&](int32_t i) { write(spare_, i, is_inside(i, reach) ? formula(i) : ComplexPair<Real>{}); });
    swap_buffers();
  }

  // Applies the matrix that takes spin s to s - 1, or its adjoint.
  template <bool kAdjoint, class Team>
  HEALFFT_HD void change_spin(Team team, int32_t signed_spin, int32_t s, int32_t m) {
    rewrite(team, 1, [&](int32_t i) {
      return lower_spin<kAdjoint>(signed_spin, s, degree(i), m, eps(i),
                                  [&](int32_t offset) { return get(i + offset); });
    });
  }

  // Applies the bands of spin kSpin, or their adjoint.
  template <int32_t kSpin, bool kAdjoint, class Team>
  HEALFFT_HD void remove_spin(Team team, int32_t signed_spin, int32_t m) {
    rewrite(team, kSpin, [&](int32_t i) {
      return apply_bands<kSpin, kAdjoint>(signed_spin, degree(i), m, eps(i),
                                          [&](int32_t offset) { return get(i + offset); });
    });
  }

  template <class Team>
  HEALFFT_HD void change_order(Team team, const OrderLadder& ladder, int32_t from, int32_t to) {
    while (from != to) {
      const int32_t next = from < to ? from + 1 : from - 1;
      team.template gather<kPackWindow>(
          size_, [&](int32_t i) { return ladder.row<Real>(from, next, greater(degree(i), next)); },
          [&](int32_t i, OrderLadder::Row<Real> row) {
            const bool exists = is_inside(i, 1) && degree(i) >= next;
            write(spare_, i, exists ? row.below * get(i - 1) + row.above * get(i + 1) : ComplexPair<Real>{});
          });
      swap_buffers();
      from = next;
    }
  }

 private:
  HEALFFT_HD bool is_inside(int32_t i, int32_t reach) const { return i >= reach && i < size_ - reach; }

  HEALFFT_HD void swap_buffers() {
    Complex<Real>* written = spare_;
    spare_ = values_;
    values_ = written;
  }

  static HEALFFT_HD void write(Complex<Real>* values, int32_t i, ComplexPair<Real> pair) {
    values[i] = pair.first;
    if (kFields == 2) values[kPackWindow + i] = pair.second;
  }

  Complex<Real>* values_;
  Complex<Real>* spare_;
  Real* eps_;
  int32_t first_degree_;
  int32_t size_;
};

template <int32_t kFields, int32_t kSpin>
bool packs_for(const KernelNeeds& needs) {
  if (kFields == 1) return needs.real_fields != 2;
  return needs.real_fields != 1 && kSpin == packed_spin(needs.abs_spin, needs.arithmetic);
}

template <class Real, int32_t kSpin>
HEALFFT_HD Real band_norm_of(const AlmView& alm, int32_t l) {
  return band_norm<Real>(alm.spin, kSpin == kSpinAboveTwo ? alm.abs_spin : kSpin, l);
}

template <class Real, int32_t kFields, int32_t kSpin>
struct PackCoefficients {
  using Arithmetic = Real;
  static constexpr int32_t kResidentBlocks = kFields == 1 || kIsSingle<Real> ? 8 : 6;
  static constexpr int32_t kMargin = kPackMargin<kSpin>;
  static constexpr int32_t kSteps = kPackSteps<kSpin>;

  AlmView alm;
  ScalarCoefficients scalar;
  int32_t items;
  int32_t first_column;
  RowTasks<kSteps> rows;  // columns by steps

  static bool serves(const KernelNeeds& needs) { return packs_for<kFields, kSpin>(needs); }
  Tasks tasks() const { return {rows.count(), items, PackWindow<Real, kFields>::kBytes}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = first_column + rows.row(task);
    const int32_t first_step = rows.start(task);
    // Half of all tasks lie past the end of their series. Most can tell without waiting for its tables.
    if (2 * (first_step - kChunkSteps - kMargin) > alm.layout.lmax - alm.layout.orders.m(column)) return;
    const Series series = scalar.recurrence.series[scalar.recurrence.members[column].series];
    const int32_t steps = lesser(kSteps, series.chunks * kChunkSteps - first_step);
    if (steps <= 0) return;

    PackWindow<Real, kFields> window(team.scratch, series.m + 2 * first_step - kMargin, 2 * (steps + kMargin));
    const AlmColumn<Real> source(alm, item, column);
    const int32_t m = source.m();
    with_stored_type<Real>(alm.fields.array,
                           [&]<class T>(T /*zero*/) { fill<T>(team, window, source, kSpin == 0 ? series.m : m); });
    if constexpr (kSpin == kSpinAboveTwo) {
      for (int32_t s = alm.abs_spin; s > 2; --s) window.template change_spin<false>(team, alm.spin, s, m);
    }
    if constexpr (kSpin != 0) {
      window.template remove_spin<lesser(kSpin, 2), false>(team, alm.spin, m);
      if (m != series.m) team.for_each(window.size(), [&](int32_t i) { window.set_eps(i, series.m); });
    }
    window.change_order(team, scalar.ladder, m, series.m);

    ComplexPair<Real>* out = scalar.array.of<Real>(series, series.track(scalar.field(item), column)) + first_step;
    const Real* scales = scalar.recurrence.reals<Real>().scale + series.first_step + first_step;
    team.template gather<kSteps>(
        steps, [&](int32_t k) { return scales[k]; },
        [&](int32_t k, Real scale) {
          const int32_t i = kMargin + 2 * k;
          const ComplexPair<Real> even =
              scale * *window.eps(i + 1) * window.get(i) + scale * *window.eps(i + 2) * window.get(i + 2);
          const ComplexPair<Real> odd = scale * window.get(i + 1);
          out[k] = {even.first, odd.first};
          if (kFields == 2) out[series.members * scalar.array.steps + k] = {even.second, odd.second};
        });
  }

 private:
  template <class T, class Team>
  HEALFFT_HD void fill(Team team, const PackWindow<Real, kFields>& window, const AlmColumn<Real>& source,
                       int32_t eps_order) const {
    const auto fetch = [&](int32_t i) {
      const ComplexPair<T> fetched = source.template fetch<T>(window.degree(i));
      return kFields == 2 ? fetched : ComplexPair<T>{fetched.first, {}};
    };
    team.template gather<kPackWindow>(window.size(), fetch, [&](int32_t i, ComplexPair<T> fetched) {
      const int32_t l = window.degree(i);
      window.set_eps(i, eps_order);
      window.set(
          i, kSpin == 0 ? source.decode(l, fetched) : band_norm_of<Real, kSpin>(alm, l) * source.decode(l, fetched));
    });
  }
};

// The adjoint of PackCoefficients, plus that of PackWigner.
template <class Real, int32_t kFields, int32_t kSpin>
struct UnpackCoefficients {
  using Arithmetic = Real;
  static constexpr int32_t kResidentBlocks = kFields == 1 || kIsSingle<Real> ? 8 : 6;
  static constexpr int32_t kMargin = kPackMargin<kSpin>;
  static constexpr int32_t kSteps = kPackSteps<kSpin>;

  AlmView alm;
  ScalarCoefficients scalar;
  WignerCoefficients wigner;
  int32_t items;
  int32_t first_column;
  RowTasks<kSteps> rows;  // columns by pairs of degrees

  static bool serves(const KernelNeeds& needs) { return packs_for<kFields, kSpin>(needs); }
  Tasks tasks() const { return {rows.count(), items, PackWindow<Real, kFields>::kBytes}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t column = first_column + rows.row(task);
    const AlmColumn<Real> sink(alm, item, column);
    const int32_t m = sink.m();
    const int32_t first_step = rows.start(task);
    const int32_t first_degree = m + 2 * first_step;
    const int32_t degrees = lesser(2 * kSteps, alm.layout.lmax + 1 - first_degree);
    if (degrees <= 0) return;
    if (first_step == 0) sink.clear_unused(team);

    const bool has_scalar = scalar.recurrence.series != nullptr;
    const Series series = has_scalar ? scalar.recurrence.series[scalar.recurrence.members[column].series] : Series{};
    PackWindow<Real, kFields> window(team.scratch, series.m + 2 * first_step - kMargin,
                                     2 * (ceil_div(degrees, 2) + kMargin));
    if (has_scalar) fill(team, window, series, series.track(scalar.field(item), column), first_step - kMargin / 2);
    if (has_scalar && (m != series.m || kSpin == kSpinAboveTwo)) {
      window.rewrite(team, 0, [&](int32_t i) { return i < 2 ? window.get(i) : from_steps(window, i); });
      window.change_order(team, scalar.ladder, series.m, m);
      if (kSpin != 0 && m != series.m) team.for_each(window.size(), [&](int32_t i) { window.set_eps(i, m); });
    }
    if constexpr (kSpin == kSpinAboveTwo) {
      window.template remove_spin<2, true>(team, alm.spin, m);
      for (int32_t s = 3; s <= alm.abs_spin; ++s) window.template change_spin<true>(team, alm.spin, s, m);
    }

    const auto scalar_at = [&](int32_t i) { return m == series.m ? from_steps(window, i) : window.get(i); };
    const int32_t wigner_degree = greater(m, alm.abs_spin);
    team.for_each(degrees, [&](int32_t j) {
      const int32_t l = first_degree + j;
      const int32_t i = l - window.degree(0);
      ComplexPair<Real> value{};
      if constexpr (kSpin == 0) {
        if (has_scalar) value = scalar_at(i);
      } else if constexpr (kSpin == kSpinAboveTwo) {
        value = band_norm_of<Real, kSpin>(alm, l) * window.get(i);
      } else {
        value = band_norm_of<Real, kSpin>(alm, l) *
                apply_bands<kSpin, true>(alm.spin, l, m, window.eps(i),
                                         [&](int32_t offset) { return scalar_at(i + offset); });
      }
      if (kFields == 2 && column < wigner.end_column && l >= wigner_degree) {
        value = value + wigner.load<Real>(column, item, l - wigner_degree);
      }
      sink.store(l, value);
    });
  }

 private:
  // Puts each step's even and odd projections at its two degrees.
  template <class Team>
  HEALFFT_HD void fill(Team team, const PackWindow<Real, kFields>& window, const Series& series, int32_t track,
                       int32_t first_step) const {
    team.for_each(window.size() / 2, [&](int32_t k) {
      const int32_t step = first_step + k;
      ComplexPair<Real> first{};
      ComplexPair<Real> second{};
      if (step >= 0 && step < series.chunks * kChunkSteps) {
        const Real scale = scalar.recurrence.reals<Real>().scale[series.first_step + step];
        first = scale * scalar.array.sum_of_parts<Real>(series, track, step);
        if (kFields == 2) second = scale * scalar.array.sum_of_parts<Real>(series, track + series.members, step);
      }
      window.set(2 * k, {first.first, second.first});
      window.set(2 * k + 1, {first.second, second.second});
      window.set_eps(2 * k, series.m);
      window.set_eps(2 * k + 1, series.m);
    });
  }

  static HEALFFT_HD ComplexPair<Real> from_steps(const PackWindow<Real, kFields>& window, int32_t i) {
    return i % 2 != 0 ? window.get(i) : *window.eps(i + 1) * window.get(i) + *window.eps(i) * window.get(i - 2);
  }
};

}  // namespace healfft::core
