// From the coefficients of one order to those of the next, up or down.
//
// sin(theta) times a harmonic of order m is a sum of two of order m + 1, with degrees l - 1 and l + 1, and likewise of
// two of order m - 1. So a function of one order, times sin(theta)^d, is a series of an order d away. Either direction
// is the adjoint of the other.
#pragma once

#include <cstdint>

#include "kernels/portable/host_device.hpp"

namespace healfft::core {

struct OrderLadder {
  const double* root_products = nullptr;  // sqrt(n (n - 1))
  const double* inverse_roots = nullptr;  // 1 / sqrt(4 k^2 - 1), and 0 for k = 0

  // The factor between degree k - 1 of order `from` and degree k of order `to`, or the other way if `falling`.
  // The orders differ by one, and k is at least the lower.
  HEALFFT_HD double entry(int32_t from, int32_t to, int32_t k, bool falling) const {
    const int32_t lower = lesser(from, to);
    const bool lower_has_k = (from < to) == falling;
    return (lower_has_k ? root_products[k - lower] : -root_products[k + lower + 1]) * inverse_roots[k];
  }
};

}  // namespace healfft::core
