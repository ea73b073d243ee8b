// Spin-weighted harmonics at longitude zero: (-1)^s sqrt((2l + 1) / 4 pi) d^l_{m,-s}(theta), in long double.
#pragma once

#include <complex>

#include "reference/grid.h"

namespace healfft_test::reference {

using Complex = std::complex<Real>;
using Column = std::vector<Complex>;  // indexed by l

// By Wigner's explicit sum, which cancels too much to serve beyond l of about 20.
Real closed_form_harmonic(int64_t l, int64_t m, int64_t spin, const Ring& ring);

// Every l of one m and spin, by the three-term recurrence. Long double has the range for lmax up to 8192.
class Harmonics {
 public:
  Harmonics(int64_t lmax, int64_t m, int64_t spin);

  Complex sum(const Ring& ring, const Column& coefficients) const;
  void add_projection(const Ring& ring, Complex mode, Column& coefficients) const;

 private:
  // next = (slope cos(theta) - offset) current - carry previous
  struct Step {
    Real slope;
    Real offset;
    Real carry;
  };

  Real first_value(const Ring& ring) const;

  int64_t first_degree_;
  int64_t sine_power_;
  int64_t cosine_power_;
  Real first_factor_;
  Real negligible_;
  std::vector<Step> steps_;
};

}  // namespace healfft_test::reference
