// Between a map on the fine grid and values at points: what both back ends do for each point.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/points/sorted_points.hpp"

namespace healfft::core {

// The weight of each of a window's cells is a polynomial in the point's offset. Those of the second half are those of
// the first at the opposite offset.
template <class T, int32_t kWidth>
struct WindowPolynomials {
  static constexpr int32_t kHalf = kWidth / 2;
  static constexpr int32_t kTerms = kHalf + 1;

  T coefficients[kTerms][2][kHalf];  // [power / 2][power % 2][cell]

  // The same window from a larger table.
  template <class Other>
  static WindowPolynomials from(const Other& other) {
    WindowPolynomials own{};
    for (int32_t i = 0; i < kTerms * 2 * kHalf; ++i) {
      const int32_t power = i / kHalf;
      own.coefficients[power / 2][power % 2][i % kHalf] =
          static_cast<T>(other.coefficients[power / 2][power % 2][i % kHalf]);
    }
    return own;
  }

  HEALFFT_HD void evaluate(T offset, T (&weights)[kWidth]) const {
    const T square = offset * offset;
    HEALFFT_UNROLL(8)
    for (int32_t cell = 0; cell < kHalf; ++cell) {
      T even = coefficients[kTerms - 1][0][cell];
      T odd = coefficients[kTerms - 1][1][cell];
      HEALFFT_UNROLL(8)
      for (int32_t term = kTerms - 2; term >= 0; --term) {
        even = even * square + coefficients[term][0][cell];
        odd = odd * square + coefficients[term][1][cell];
      }
      weights[cell] = even + offset * odd;
      weights[kWidth - 1 - cell] = even - offset * odd;
    }
  }
};

using WindowTable = WindowPolynomials<double, kWidestWindow>;

// Calls body(std::integral_constant<int32_t, width>), for a width up to kWidest.
template <int32_t kWidest = kWidestWindow, class Body>
auto with_window_width(int32_t width, Body body) {
  if constexpr (kWidest > kNarrowestWindow) {
    if (width < kWidest) return with_window_width<kWidest - 2>(width, body);
  }
  return body(std::integral_constant<int32_t, kWidest>{});
}

// The adjoint's sums in the strips, where a run writes its own rows. What its points add to the `width` rows after
// those is its carry.
struct StripSums {
  Fields strips;            // [row][column], in the plan's precision
  void* carries = nullptr;  // [field][run][row][column], in its arithmetic

  template <class Real>
  HEALFFT_HD Real* carry(int32_t field, int32_t runs, int32_t run, int32_t width) const {
    return static_cast<Real*>(carries) + (int64_t{field} * runs + run) * width * kStripColumns;
  }
};

// One real field of each item, or two neighbouring ones, which are the two parts of a spin field if there is one.
struct InterpolationJob {
  Strips strips;
  SortedPoints points;
  MapView values;
  Fields fine_maps;  // the source of a gather
  StripSums sums;    // the result of a spread
  int32_t items = 0;
  int32_t first_component = 0;
  int32_t components = 1;
  bool has_odd_spin = false;

  HEALFFT_HD int32_t first_field(int32_t item) const { return item * values.fields.components + first_component; }

  // A field of odd spin changes sign across a pole.
  template <class T, int32_t kWidth>
  HEALFFT_HD void apply_pole_signs(int32_t key, T (&row_weights)[kWidth]) const {
    if (!has_odd_spin) return;
    const int32_t first = key % strips.rows_each();
    HEALFFT_UNROLL(16)
    for (int32_t i = 0; i < kWidth; ++i) {
      if (strips.is_past_pole(first + i)) row_weights[i] = -row_weights[i];
    }
  }
};

// The caller's values of one item, by a point's place in the sorted set. `Stored` is the plan's precision.
template <class Stored, int32_t kComponents>
class PointValues {
 public:
  HEALFFT_HD PointValues(const InterpolationJob& job, int32_t item) : job_(job) {
    for (int32_t i = 0; i < kComponents; ++i) {
      values_[i] = job.values.fields[job.first_field(item) + i].template at<Stored>(0);
      factors_[i] = job.values.factors[job.first_field(item) + i].template at<Stored>(0);
    }
  }

  template <class T>
  HEALFFT_HD void store(int64_t point, T (&parts)[kComponents]) const {
    const int64_t index = job_.points.index(point);
    const bool is_hole = job_.points.is_hole(point);
    turn(point, T{1}, parts);
    HEALFFT_UNROLL(2)
    for (int32_t i = 0; i < kComponents; ++i) {
      Stored& value = values_[i][index * job_.values.pixel_stride];
      const auto weighted = static_cast<Stored>(scaled(parts[i], i, index));
      const Stored result = is_hole ? 0 : weighted;
      value = job_.values.fields.array.accumulate ? value + result : result;
    }
  }

  template <class T>
  HEALFFT_HD void load(int64_t point, T (&parts)[kComponents]) const {
    const int64_t index = job_.points.index(point);
    const bool is_hole = job_.points.is_hole(point);
    HEALFFT_UNROLL(2)
    for (int32_t i = 0; i < kComponents; ++i) {
      const Stored value = values_[i][index * job_.values.pixel_stride];
      const T weighted = scaled<T>(job_.values.zero_unseen && is_unseen(value) ? 0 : value, i, index);
      parts[i] = is_hole ? 0 : weighted;
    }
    turn(point, T{-1}, parts);
  }

 private:
  template <class T>
  HEALFFT_HD T scaled(T value, int32_t component, int64_t index) const {
    return job_.values.factors.array.data == nullptr ? value : value * factors_[component][index];
  }

  template <class T>
  HEALFFT_HD void turn([[maybe_unused]] int64_t point, [[maybe_unused]] T direction,
                       [[maybe_unused]] T (&parts)[kComponents]) const {
    if constexpr (kComponents == 2) {
      if (job_.points.phases.data == nullptr) return;
      const Complex<Stored> phase = job_.points.phases.template at<Complex<Stored>>(0)[point];
      const Complex<T> turned = Complex<T>{phase.re, direction * phase.im} * Complex<T>{parts[0], parts[1]};
      parts[0] = turned.re;
      parts[1] = turned.im;
    }
  }

  const InterpolationJob& job_;
  Stored* values_[kComponents];
  const Stored* factors_[kComponents];
};

}  // namespace healfft::core
