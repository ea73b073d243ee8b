// 3j symbols with small orders, to about 30 digits.
#pragma once

#include <cstdint>

#include "kernels/portable/base/double_double.hpp"

namespace healfft::core {

// Steps through (l1 l2 l; m1 m2 -m1-m2) from l = l1 + l2 downwards, by Schulten and Gordon's recurrence. The values
// share a positive factor, whose square is total() once l has passed |l1 - l2|. Needs |m1| <= l1 and |m2| <= l2.
class ThreeJ {
 public:
  HEALFFT_HD ThreeJ(int32_t l1, int32_t l2, int32_t m1, int32_t m2)
      : l1_(l1), l2_(l2), m1_(m1), m2_(m2), l_(l1 + l2), value_{parity_sign(l1 + l2 + m1 + m2)} {}

  HEALFFT_HD DoubleDouble value() const { return value_; }
  HEALFFT_HD DoubleDouble total() const { return total_; }

  HEALFFT_HD void step() {
    total_ = total_ + DoubleDouble{2 * l_ + 1} * value_ * value_;
    const double m = -m1_ - m2_;
    const double gap = l_ * l_ - (l1_ - l2_) * (l1_ - l2_);
    const double room = l_ * l_ - m * m;
    DoubleDouble next;
    if (gap > 0 && room > 0) {
      const double reach = (l1_ + l2_ + 1) * (l1_ + l2_ + 1) - l_ * l_;
      const DoubleDouble link = square_root(DoubleDouble{gap} * DoubleDouble{reach} * DoubleDouble{room});
      const double centre = m * (l2_ * (l2_ + 1) - l1_ * (l1_ + 1)) + l_ * (l_ + 1) * (m2_ - m1_);
      next = (DoubleDouble{2 * l_ + 1} * DoubleDouble{centre} * value_ + DoubleDouble{l_} * linked_) /
             (DoubleDouble{-l_ - 1} * link);
      linked_ = link * value_;
    }
    value_ = next;
    l_ -= 1;
  }

 private:
  // Integers, whose products here are exact.
  double l1_;
  double l2_;
  double m1_;
  double m2_;
  double l_;
  DoubleDouble value_;
  DoubleDouble linked_;  // the value at l + 1, times its link to l
  DoubleDouble total_;
};

}  // namespace healfft::core
