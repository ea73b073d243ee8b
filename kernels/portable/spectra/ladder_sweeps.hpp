// The derivatives of a field that are simple in its coefficients: the ladders of spin and of order.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/transform/rotation_sweeps.hpp"

namespace healfft::core {

// to_lm = sqrt((l - s)(l + s + 1)) from_lm, with s = shift times the component's spin.
// A team owns one run of one field.
struct ShiftSpin {
  AlmView from;
  AlmView to;
  int32_t shift;
  int32_t fields;

  Tasks tasks() const { return {AlmRun::count(to.layout), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const double spin = field % to.fields.components < to.first_spin_component ? 0 : shift * to.spin;
    change_run(team, task, field, from, to, [&](int32_t l, int32_t /*m*/, ComplexDouble value) {
      return std::sqrt((l - spin) * (l + spin + 1)) * value;
    });
  }
};

// to = -i (z L_z + ((x - i y) L_+ + (x + i y) L_-) / 2) from, where (L_z a)_m = m a_m and
// (L_+- a)_m = sqrt((l +- m)(l -+ m + 1)) a_(m -+ 1). A team owns one run of one field. The layout has every order.
struct TurnAtRate {
  AlmView from;
  AlmView to;
  ComplexDouble level;  // x + i y
  double upright;       // z
  int32_t fields;

  Tasks tasks() const { return {AlmRun::count(to.layout), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const RealArray source = from.fields[field];
    change_run(team, task, field, from, to, [&](int32_t l, int32_t m, ComplexDouble value) {
      const double degree = l;
      const ComplexDouble above = m == l ? ComplexDouble{} : neighbour(source, l, m + 1, m);
      ComplexDouble below = -1.0 * conj(above);
      if (!from.is_real(m)) below = l + m == 0 ? ComplexDouble{} : neighbour(source, l, m - 1, m);
      const ComplexDouble raised = std::sqrt((degree + m) * (degree - m + 1)) * (conj(level) * below);
      const ComplexDouble lowered = std::sqrt((degree - m) * (degree + m + 1)) * (level * above);
      return over_i(upright * m * value + 0.5 * (raised + lowered));
    });
  }

 private:
  // In the units of the order `beside`, since REAL_PACKED stores m > 0 times sqrt(2).
  HEALFFT_HD ComplexDouble neighbour(RealArray source, int32_t l, int32_t m, int32_t beside) const {
    const double units = m == 0 ? std::numbers::sqrt2 : beside == 0 ? std::numbers::sqrt2 / 2 : 1;
    return (from.is_packed() ? units : 1) * from.load(source, plain_offset(from.layout, l, m), m);
  }
};

}  // namespace healfft::core
