// The type of the reals in an array, or of those that a kernel computes with, which is its arithmetic.
#pragma once

#include <cstddef>
#include <type_traits>

namespace healfft::core {

enum class Precision : bool { kDouble, kFloat };

template <class Real>
constexpr Precision kPrecisionOf = std::is_same_v<Real, float> ? Precision::kFloat : Precision::kDouble;

constexpr size_t real_bytes(Precision precision) {
  return precision == Precision::kFloat ? sizeof(float) : sizeof(double);
}

// Calls body with a zero of that type.
template <class Body>
auto with_real(Precision precision, Body body) {
  return precision == Precision::kFloat ? body(0.0F) : body(0.0);
}

}  // namespace healfft::core
