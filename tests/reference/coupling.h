// Coupling matrices as sums over 3j symbols, and apodisation by a search of all zeros.
#pragma once

#include <healfft/healfft.h>

#include <array>

#include "reference/grid.h"
#include "support/values.h"

namespace healfft_test::reference {

// (l1 l2 l; m1 m2 -m1-m2) for l = 0 ... l1 + l2.
std::vector<Real> three_j(int64_t l1, int64_t l2, int64_t m1, int64_t m2);

// `spectrum` is W from l = 0, whatever the form's own number.
Real coupling(const healfft_coupling_form& form, View spectrum, int64_t l1, int64_t l2);

// Of a mask in RING order: 1 - cos of the distance from a pixel to the nearest zero, or infinity.
class NearestZero {
 public:
  NearestZero(int64_t nside, View mask);
  double versine(int64_t pixel) const;

 private:
  std::vector<std::array<double, 3>> centres_;
  std::vector<std::array<double, 3>> zeros_;
};

Real taper(int32_t kind, Real radius, Real versine);

}  // namespace healfft_test::reference
