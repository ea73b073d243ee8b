// A complex number that loads in one instruction and multiplies without std::complex's NaN checks.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;

  template <class U>
  HEALFFT_HD Complex<U> as() const {
    return {static_cast<U>(re), static_cast<U>(im)};
  }

  friend HEALFFT_HD Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend HEALFFT_HD Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend HEALFFT_HD Complex operator*(T a, Complex b) { return {a * b.re, a * b.im}; }
  friend HEALFFT_HD Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend HEALFFT_HD Complex conj(Complex a) { return {a.re, -a.im}; }
  friend HEALFFT_HD Complex times_i(Complex a) { return {-a.im, a.re}; }
  friend HEALFFT_HD Complex over_i(Complex a) { return {a.im, -a.re}; }
};

// Two complex numbers that travel together: north and south, even and odd, E and B.
template <class T>
struct alignas(16) ComplexPair {
  Complex<T> first;
  Complex<T> second;

  template <class U>
  HEALFFT_HD ComplexPair<U> as() const {
    return {first.template as<U>(), second.template as<U>()};
  }

  friend HEALFFT_HD ComplexPair operator+(ComplexPair a, ComplexPair b) {
    return {a.first + b.first, a.second + b.second};
  }
  friend HEALFFT_HD ComplexPair operator*(T a, ComplexPair b) { return {a * b.first, a * b.second}; }
};

using ComplexDouble = Complex<double>;
using PairDouble = ComplexPair<double>;

// exp(i pi numerator / denominator), for numerator >= 0. The angle is reduced exactly, in integers.
HEALFFT_HD ComplexDouble half_turns(int64_t numerator, int64_t denominator) {
  const int64_t quadrant = (4 * numerator + denominator) / (2 * denominator);
  const double rest =
      static_cast<double>(2 * numerator - quadrant * denominator) / static_cast<double>(2 * denominator);
  ComplexDouble root{std::cos(std::numbers::pi * rest), std::sin(std::numbers::pi * rest)};
  if ((quadrant & 1) != 0) root = times_i(root);
  return (quadrant & 2) != 0 ? -1.0 * root : root;
}

}  // namespace healfft::core
