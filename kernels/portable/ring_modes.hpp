// The Fourier modes F_m of a real ring of n pixels, and how they alias.
//
// The pixels cannot tell m from m + n (but for a sign, if the ring is shifted), nor F_-m from conj(F_m). So each mode
// belongs to one of the bins q = 0 ... n/2, and a thread that owns a bin owns all its modes.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/arrays.hpp"
#include "kernels/portable/grid.hpp"

namespace healfft::core {

struct ModeView {
  Fields fields;
  Orders orders;
};

enum class RingScale : int32_t { kNone, kInverseRoot, kInverse };

template <class T>
HEALFFT_HD T ring_scale(RingScale scale, const Ring& ring) {
  if (scale == RingScale::kNone) return T{1};
  const T length = static_cast<T>(ring.length());
  return T{1} / (scale == RingScale::kInverse ? length : std::sqrt(length));
}

class RingModes {
 public:
  HEALFFT_HD RingModes(const ModeView& view, int32_t field, const Ring& ring)
      : row_(view.fields[field] + 2 * ring.first_mode),
        orders_(view.orders),
        end_(ring.columns == 0 ? 0 : view.orders.m(ring.columns - 1) + 1),
        length_(ring.length()),
        shifted_(ring.shifted) {}

  // The sum over the bin's modes.
  template <class T>
  HEALFFT_HD Complex<T> fold(int32_t bin) const {
    return add_aliases(bin, lowest<T>(bin));
  }

  // The same for two bins, with their first loads in flight together.
  template <class T>
  HEALFFT_HD ComplexPair<T> fold_two(int32_t first, int32_t second) const {
    const ComplexPair<T> lowest_modes{lowest<T>(first), lowest<T>(second)};
    return {add_aliases(first, lowest_modes.first), add_aliases(second, lowest_modes.second)};
  }

  // Writes every mode of the bin, once.
  template <class T>
  HEALFFT_HD void extend(int32_t bin, Complex<T> value) const {
    const bool has_mirror = bin != 0 && 2 * bin != length_;
    for (int32_t m = bin; m < end_; m += length_) {
      store(m, value);
      if (shifted_) value = T{-1} * value;
      const int32_t mirror = m + length_ - 2 * bin;
      if (has_mirror && mirror < end_) store(mirror, conj(value));
    }
  }

 private:
  template <class T>
  HEALFFT_HD Complex<T> lowest(int32_t bin) const {
    Complex<T> mode = bin < end_ ? load<T>(bin) : Complex<T>{};
    if (bin == 0) mode.im = 0;
    return mode;
  }

  // A short ring has thousands of aliases, so the sum is in double.
  template <class T>
  HEALFFT_HD Complex<T> add_aliases(int32_t bin, Complex<T> lowest_mode) const {
    if (length_ - bin >= end_) return lowest_mode;
    const double turn = shifted_ ? -1.0 : 1.0;
    Complex64 sum = lowest_mode.template as<double>();
    double sign = turn;
    HEALFFT_UNROLL(2)
    for (int32_t centre = length_; centre - bin < end_; centre += length_, sign *= turn) {
      const Complex64 below = load<double>(centre - bin);
      const Complex64 above = centre + bin < end_ ? load<double>(centre + bin) : Complex64{};
      sum = sum + sign * (above + conj(below));
    }
    return sum.as<T>();
  }

  template <class T>
  HEALFFT_HD Complex<T> load(int32_t m) const {
    const int64_t column = orders_.column(m);
    return column < 0 ? Complex<T>{} : row_.load_complex<T>(2 * column);
  }

  template <class T>
  HEALFFT_HD void store(int32_t m, Complex<T> value) const {
    const int64_t column = orders_.column(m);
    if (column >= 0) row_.store_complex(2 * column, value);
  }

  RealArray row_;
  Orders orders_;
  int32_t end_;
  int32_t length_;
  bool shifted_;
};

}  // namespace healfft::core
