// A run of reals, each times its weight, and the reduction that gives its norm.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/grid/holes.hpp"

namespace healfft::core {

struct WeightedVector {
  RealArray values;
  int64_t size = 0;
  RealArray weights = {};    // no data if there are none
  double weight_scale = 1;   // applied to a weight first, so that the product stays in range
  int32_t weight_shift = 0;  // 1 where the two parts of a complex number share a weight
  bool zero_unseen = false;
  Holes holes = {};  // which read as 0; they count like the weights

  template <class Real>
  HEALFFT_HD Real load(int64_t i) const {
    if (holes.contain(i >> weight_shift)) return 0;
    const Real stored = in_arithmetic<Real>(values).template load<Real>(i);
    const Real value = zero_unseen && is_unseen(stored) ? 0 : stored;
    return weights.data == nullptr ? value
                                   : narrowed<Real>(weight_scale) *
                                         in_arithmetic<Real>(weights).template load<Real>(i >> weight_shift) * value;
  }
};

// The squares of tiny, ordinary and huge values, summed apart and scaled so that none underflows or overflows.
template <class Real>
struct Squares {
  static constexpr Real kHuge = kIsSingle<Real> ? 0x1p40 : 0x1p300;
  static constexpr Real kScale = kHuge * kHuge;

  Real tiny;
  Real ordinary;
  Real huge;
};

// A row is a stretch of the vector, whose length depends on the size alone.
template <class Real>
struct SumSquares {
  using Arithmetic = Real;
  using Value = Squares<Real>;

  WeightedVector x;
  Value* sums = nullptr;  // of each row
  int32_t items = 0;      // or 1

  HEALFFT_HD int64_t span() const { return lesser(greater<int64_t>(x.size >> 21 << 10, 4096), int64_t{1} << 19); }
  HEALFFT_HD int32_t rows() const { return static_cast<int32_t>(ceil_div(x.size, span())); }
  HEALFFT_HD int32_t length(int32_t row) const { return static_cast<int32_t>(lesser(span(), x.size - row * span())); }

  HEALFFT_HD Value load(int32_t /*item*/, int32_t row, int32_t i) const {
    const Real size = std::fabs(x.load<Real>(row * span() + i));
    const auto square = [](Real value) { return value * value; };
    if (size > Value::kHuge) return {0, 0, square(size / Value::kScale)};
    if (size < 1 / Value::kHuge) return {square(size * Value::kScale), 0, 0};
    return {0, square(size), 0};
  }

  static HEALFFT_HD Value identity() { return {}; }
  static HEALFFT_HD Value combine(Value a, Value b) {
    return {a.tiny + b.tiny, a.ordinary + b.ordinary, a.huge + b.huge};
  }
  HEALFFT_HD void store(int32_t /*item*/, int32_t row, Value total) const { sums[row] = total; }
};

}  // namespace healfft::core
