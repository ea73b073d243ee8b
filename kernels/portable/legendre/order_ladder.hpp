// From the coefficients of one order to those of the next, up or down.
//
// sin(theta) times a harmonic of order m is a sum of two of order m + 1, with degrees l - 1 and l + 1, and likewise of
// two of order m - 1. So a function of one order, times sin(theta)^d, is a series of an order d away. Either direction
// is the adjoint of the other.
#pragma once

#include <cstdint>

#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

struct OrderLadder {
  RealTable root_products;  // sqrt(n (n - 1))
  RealTable inverse_roots;  // 1 / sqrt(4 k^2 - 1), and 0 for k = 0

  template <class Real>
  struct Row {
    Real below;  // of degree l - 1
    Real above;  // of degree l + 1
  };

  // What makes degree l >= to of order `to` out of order `from`, which is one away.
  template <class Real>
  HEALFFT_HD Row<Real> row(int32_t from, int32_t to, int32_t l) const {
    const Real* roots = root_products.as<Real>();
    const bool up = from < to;
    const Real below = up ? -roots[l + to] : roots[l - to];
    const Real above = up ? roots[l - to + 2] : -roots[l + to + 2];
    return {below * inverse_roots.as<Real>()[l], above * inverse_roots.as<Real>()[l + 1]};
  }
};

}  // namespace healfft::core
