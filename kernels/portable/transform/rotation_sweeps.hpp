// What a rotation does to each degree before and after its transforms, and the turn about z that needs none.
// docs/algorithms.md has the reasons.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/portable/base/angle.hpp"
#include "kernels/portable/base/double_double.hpp"
#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/transform/alm_run.hpp"
#include "kernels/portable/transform/weighted_vector.hpp"

namespace healfft::core {

// A power of two as two factors, since one double cannot hold them all. If `first` is 0, so is any product.
struct DegreeScale {
  double first;
  double second;

  static HEALFFT_HD DegreeScale power_of_two(int32_t exponent) {
    return {std::ldexp(1.0, exponent / 2), std::ldexp(1.0, exponent - exponent / 2)};
  }

  HEALFFT_HD ComplexDouble times(ComplexDouble value) const {
    return first == 0 ? ComplexDouble{} : second * (first * value);
  }
};

// For each degree of each component, the power of two that takes its norm over both signs of m to within a factor of
// sqrt(2) of 1, and the inverse. A degree that is zero comes and goes as zero; one that is not finite comes as zero,
// and goes as NaN. Both tables are [field][lmax + 1]. A reduction's item is a field, a row is one l, and an element is
// one m. The layout has every order.
struct FindDegreeScales {
  using Value = Squares<double>;
  static constexpr int32_t kRowsTogether = 64;

  AlmView alm;
  DegreeScale* to_unit = nullptr;
  DegreeScale* from_unit = nullptr;
  int32_t items = 0;

  HEALFFT_HD int32_t rows() const { return alm.layout.lmax + 1; }
  HEALFFT_HD int32_t length(int32_t l) const { return (alm.layout.both_signs ? 2 : 1) * l + 1; }

  HEALFFT_HD Value load(int32_t field, int32_t l, int32_t element) const {
    if (l < alm.spin_of(field % alm.fields.components)) return {};
    const int32_t m = element - (alm.layout.both_signs ? l : 0);
    const ComplexDouble value = alm.load(alm.fields[field], plain_offset(alm.layout, l, m), m);
    const auto squares = [&](double scale) {
      const ComplexDouble scaled = scale * value;
      return alm.multiplicity(m) * (scaled.re * scaled.re + scaled.im * scaled.im);
    };
    const double size = std::fabs(value.re) + std::fabs(value.im);
    if (size < 1 / Value::kHuge) return {squares(Value::kScale), 0, 0};
    return size <= Value::kHuge ? Value{0, squares(1), 0} : Value{0, 0, squares(1 / Value::kScale)};  // NaN too
  }

  static HEALFFT_HD Value identity() { return {}; }
  static HEALFFT_HD Value combine(Value a, Value b) {
    return {a.tiny + b.tiny, a.ordinary + b.ordinary, a.huge + b.huge};
  }

  HEALFFT_HD void store(int32_t field, int32_t l, Value total) const {
    constexpr int32_t kScaleExponent = 600;
    static_assert(Value::kScale == 0x1p600);
    const auto shrunk = [](double sum) { return sum / Value::kScale / Value::kScale; };
    double squares = total.tiny;
    int32_t exponent = -kScaleExponent;
    if (total.huge != 0) {
      squares = total.huge + shrunk(total.ordinary);
      exponent = kScaleExponent;
    } else if (total.ordinary != 0) {
      squares = total.ordinary + shrunk(total.tiny);
      exponent = 0;
    }
    const int64_t at = int64_t{field} * rows() + l;
    if (squares == 0 || !std::isfinite(squares)) {
      constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
      to_unit[at] = {};
      from_unit[at] = {squares == 0 ? 0 : kNaN, 1};
      return;
    }
    exponent += (std::ilogb(squares) + 1) >> 1;
    to_unit[at] = DegreeScale::power_of_two(-exponent);
    from_unit[at] = DegreeScale::power_of_two(exponent);
  }
};

// to_lm = change(l, m, from_lm) in one run of one field, and 0 for the entries that mean nothing. The views have one
// layout. A lane reads only what it writes, so `to` may be `from`.
template <class Team, class Change>
HEALFFT_HD void change_run(Team team, int32_t task, int32_t field, const AlmView& from, const AlmView& to,
                           Change change) {
  const AlmRun run(to.layout, task);
  if (run.length < 1) return;
  const RealArray source = from.fields[field];
  const RealArray sink = to.fields[field];
  const int32_t lowest = to.spin_of(field % to.fields.components);
  run.for_each(team, [&](int32_t l, int32_t m, int64_t at) {
    const bool exists = l >= lowest && has_order(l, m);
    to.store(sink, at, m, exists ? change(l, m, from.load(source, at, m)) : ComplexDouble{});
  });
}

// to_lm = scale_l from_lm, with a table of FindDegreeScales, unless `tilt` is 0. A team owns one run of one field.
struct ScaleDegrees {
  AlmView from;
  AlmView to;
  const DegreeScale* scales;
  int32_t fields;
  Angle tilt = {1};

  Tasks tasks() const { return {AlmRun::count(to.layout), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    if (tilt.radians() == 0) return;
    const DegreeScale* row = scales + int64_t{field} * (to.layout.lmax + 1);
    change_run(team, task, field, from, to,
               [&](int32_t l, int32_t /*m*/, ComplexDouble value) { return row[l].times(value); });
  }
};

// phases[m] = exp(-i m (psi + phi)) for m < count. The product is exact as two doubles, so a large m loses no
// digits. A team owns a run of m.
struct FillOrderPhases {
  Angle psi;
  Angle phi;
  ComplexDouble* phases;
  int32_t count;

  HEALFFT_HD RowTasks<128> rows() const { return {1, count}; }
  Tasks tasks() const { return {rows().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const DoubleDouble angle = DoubleDouble::exact_sum(within_reach(psi.radians()), within_reach(phi.radians()));
    rows().for_each(team, task, count, [&](int32_t m) {
      const DoubleDouble turn = DoubleDouble{static_cast<double>(m)} * angle;
      phases[m] = conj(ComplexDouble{std::cos(turn.high), std::sin(turn.high)} *
                       ComplexDouble{std::cos(turn.low), std::sin(turn.low)});
    });
  }

 private:
  // Only an angle that is too large for that product is rounded.
  static HEALFFT_HD double within_reach(double angle) {
    constexpr double kLargest = 1e10;
    return std::fabs(angle) <= kLargest ? angle : std::atan2(std::sin(angle), std::cos(angle));
  }
};

// to_lm = phases[m] from_lm, or the conjugate phase for -m. A phase of 1 keeps the bits, even those of an infinity.
// It does nothing unless `tilt` is 0. A team owns one run of one field.
struct TurnAboutZ {
  AlmView from;
  AlmView to;
  const ComplexDouble* phases;
  int32_t fields;
  Angle tilt = {};

  Tasks tasks() const { return {AlmRun::count(to.layout), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    if (tilt.radians() != 0) return;
    change_run(team, task, field, from, to, [&](int32_t /*l*/, int32_t m, ComplexDouble value) {
      const ComplexDouble phase = m < 0 ? conj(phases[-m]) : phases[m];
      return phase.re == 1 && phase.im == 0 ? value : phase * value;
    });
  }
};

}  // namespace healfft::core
