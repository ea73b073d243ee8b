// A field of low spin as two scalar fields.
//
// sin(theta)^s times a harmonic of spin s is a sum of scalar harmonics of degrees l - s ... l + s. So a banded matrix
// turns (E, B) into the scalar coefficients of sin(theta)^s (Q, U). Its entries that are even in m keep E and B apart;
// those that are odd in m mix them. Spins 1 and 2 have closed forms. A higher spin first comes down to 2, by a
// tridiagonal matrix for each spin between.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/complex.hpp"
#include "kernels/portable/base/precision.hpp"

namespace healfft::core {

constexpr int32_t kMaxBandedSpin = 8;

// Above spin 2, the factors of about l^s would leave too little of a float's range.
constexpr bool has_bands(int32_t abs_spin, Precision arithmetic) {
  return abs_spin <= (arithmetic == Precision::kFloat ? 2 : kMaxBandedSpin);
}

// Nearer the pole, dividing by sin(theta)^s would cost more than two digits.
inline double least_banded_sine(int32_t abs_spin) { return abs_spin <= 2 ? 0.1 : std::pow(0.01, 1.0 / abs_spin); }

// x lambda(l) = epsilon(l + 1) lambda(l + 1) + epsilon(l) lambda(l - 1)
template <class Real>
HEALFFT_HD Real epsilon(int32_t degree, int32_t m) {
  const Real l = degree;
  return degree <= m ? 0 : std::sqrt((l - m) * (l + m) / (4 * l * l - 1));
}

// The factor that the entries leave out: +-sqrt((l - s)! / (l + s)!).
template <class Real>
HEALFFT_HD Real band_norm(int32_t spin, int32_t abs_spin, int32_t degree) {
  const Real l = degree;
  Real product = 1;
  for (int32_t s = 1; s <= abs_spin; ++s) product *= (l + s) * (l - s + 1);
  return degree < abs_spin ? 0 : (spin > 0 ? -1 : -parity_sign<Real>(abs_spin)) / std::sqrt(product);
}

// What an entry that is odd in m makes of (E, B).
template <class Real>
HEALFFT_HD ComplexPair<Real> mixed(int32_t signed_spin, Real entry, ComplexPair<Real> term) {
  return (signed_spin > 0 ? entry : -entry) * ComplexPair<Real>{over_i(term.second), times_i(term.first)};
}

// From degree l of spin kSpin to scalar degree l + shift. `eps` points at epsilon(l).
template <int32_t kSpin, class Real>
HEALFFT_HD Real band_entry(int32_t shift, Real l, Real m, const Real* eps) {
  if constexpr (kSpin == 1) return shift == 0 ? -m : (shift > 0 ? -eps[1] * l : eps[0] * (l + 1));
  switch (shift) {
    case 2:
      return eps[1] * eps[2] * l * (l - 1);
    case 1:
      return 2 * m * eps[1] * (l - 1);
    case 0:
      return 2 * (l - 1) * (l + 2) * (3 * m * m - l * (l + 1)) / ((2 * l - 1) * (2 * l + 3));
    case -1:
      return -2 * m * eps[0] * (l + 2);
    default:
      return eps[0] * eps[-1] * (l + 1) * (l + 2);
  }
}

// Row l of the matrix, or of its adjoint, times the vector whose entry l + offset is vector(offset).
template <int32_t kSpin, bool kAdjoint, class Real, class Vector>
HEALFFT_HD ComplexPair<Real> apply_bands(int32_t signed_spin, int32_t l, int32_t m, const Real* eps, Vector vector) {
  ComplexPair<Real> sum{};
  HEALFFT_UNROLL(5)
  for (int32_t offset = -kSpin; offset <= kSpin; ++offset) {
    const Real entry = kAdjoint ? band_entry<kSpin, Real>(offset, l, m, eps)
                                : band_entry<kSpin, Real>(-offset, l + offset, m, eps + offset);
    sum = sum + ((offset + kSpin) % 2 == 0 ? entry * vector(offset) : mixed(signed_spin, entry, vector(offset)));
  }
  return sum;
}

// Likewise for the matrix that takes spin s to spin s - 1.
template <bool kAdjoint, class Real, class Vector>
HEALFFT_HD ComplexPair<Real> lower_spin(int32_t signed_spin, int32_t s, int32_t degree, int32_t m, const Real* eps,
                                        Vector vector) {
  const Real l = greater(degree, 1);  // no entry with a lower degree meets a coefficient
  const Real below = (l + 1) * eps[0] * (kAdjoint ? (l + s) * (l + s - 1) : -(l - s) * (l - s + 1));
  const Real above = l * eps[1] * (kAdjoint ? -(l - s + 1) * (l - s + 2) : (l + s) * (l + s + 1));
  const Real centre = -m * (l + s) * (l - s + 1);
  return 1 / (l * (l + 1)) * (below * vector(-1) + above * vector(1) + mixed(signed_spin, centre, vector(0)));
}

}  // namespace healfft::core
