// What lets one kernel compute in either arithmetic, with no FP64 instruction in single.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/portable/base/arrays.hpp"

namespace healfft::core {

template <class Real>
constexpr bool kIsSingle = std::is_same_v<Real, float>;

// A plan's table of reals, which are of its arithmetic.
struct RealTable {
  const void* data = nullptr;

  template <class Real>
  HEALFFT_HD const Real* as() const {
    return static_cast<const Real*>(data);
  }
};

// Calls body with a zero of the array's type. In single arithmetic, every array holds floats.
template <class Real, class Body>
HEALFFT_HD void with_stored_type(const RealArray& array, Body body) {
  if constexpr (!kIsSingle<Real>) {
    if (!array.is_float()) return body(0.0);
  }
  body(0.0F);
}

// Tells the compiler so.
template <class Real>
HEALFFT_HD RealArray in_arithmetic(RealArray array) {
  if constexpr (kIsSingle<Real>) array.assume<float>();
  return array;
}

// A caller's double, rounded. A conversion would take the FP64 units, so this works on the bits. What lies below the
// least normal float becomes zero.
template <class Real>
HEALFFT_HD Real narrowed(double value) {
  if constexpr (kIsSingle<Real>) {
    constexpr int32_t kDroppedBits = 29;
    constexpr int64_t kBiasDifference = int64_t{1023 - 127} << 23;
    constexpr int64_t kLeastNormal = int64_t{1} << 23;
    constexpr int64_t kInfinity = 0x7f800000;
    constexpr int64_t kDoubleInfinity = int64_t{0x7ff} << 52;
    int64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const int64_t size = bits & INT64_MAX;
    const int64_t rounded = ((size >> (kDroppedBits - 1)) + 1) / 2 - kBiasDifference;
    const int64_t finite = rounded < kLeastNormal ? 0 : lesser(rounded, kInfinity);
    const auto result = static_cast<uint32_t>(size > kDoubleInfinity ? INT32_MAX : finite) | (bits < 0 ? 1U << 31 : 0);
    float single = 0;
    std::memcpy(&single, &result, sizeof single);
    return single;
  } else {
    return value;
  }
}

// A sum of any number of terms. Floats also keep what each addition rounds off, as in Kahan's summation.
template <class Real, class Value = Real>
class LongSum {
 public:
  HEALFFT_HD explicit LongSum(Value first) : sum_(first) {}

  HEALFFT_HD void add(Value term) {
    if constexpr (kIsSingle<Real>) term = term - excess_;
    const Value sum = sum_ + term;
    if constexpr (kIsSingle<Real>) excess_ = (sum - sum_) - term;
    sum_ = sum;
  }
  HEALFFT_HD Value total() const { return sum_; }

 private:
  Value sum_;
  Value excess_{};
};

}  // namespace healfft::core
