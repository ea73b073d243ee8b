// Lengths for which an FFT is quick.
#pragma once

#include <cstdint>

namespace healfft::core {

// The first number from `least`, which is positive, with no prime factor above `largest_factor`.
inline int32_t smooth_number_from(int32_t least, int32_t largest_factor) {
  for (int32_t number = least;; ++number) {
    int32_t rest = number;
    for (int32_t factor = 2; factor <= largest_factor; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return number;
  }
}

}  // namespace healfft::core
