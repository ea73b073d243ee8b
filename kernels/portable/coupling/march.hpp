// The recurrence that gives each row of a coupling matrix from the two before it; see docs/algorithms.md.
//
//   H[l + 1][j] = H[l][j + 1] + (centre'_j - centre_l) H[l][j] + down'_j H[l][j - 1] - down_l H[l - 1][j]
//
// H[l][j] = norm_l norm'_j G[l][j], where a prime marks the harmonics of the columns. A march covers j >= l. The even
// and the odd part of H each have a plane, and the term with the centres takes its H from the other plane.
#pragma once

#include <cstdint>
#include <numbers>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/coupling/three_j.hpp"

namespace healfft::core {

// Tables over l for the harmonics d^l_{spin1, spin2}. All three are 0 below the first degree.
struct Harmonics {
  int32_t spin1 = 0;
  int32_t spin2 = 0;
  int32_t first_degree = 0;
  const DoubleDouble* down = nullptr;
  const DoubleDouble* centre = nullptr;
  const DoubleDouble* norm = nullptr;
};

struct March {
  Harmonics rows;
  Harmonics columns;
  int32_t spectrum = 0;
  int32_t even_plane = 0;
  int32_t planes = 1;    // 2 if there is an odd part, whose plane is the next
  int32_t restarts = 0;  // 1 if it magnifies the rounding of its first rows too much
};

// The rows and columns that are wanted of every march.
struct MarchExtent {
  int32_t depth = 0;
  int32_t width = 0;

  // Each later row loses one column, so row l has to reach this far.
  HEALFFT_HD int32_t end(int32_t l) const { return width + depth - 1 - l; }
};

// Two consecutive rows of each plane, as [plane][2][end(0)].
struct RowPairs {
  DoubleDouble* values = nullptr;
  int32_t length = 0;

  HEALFFT_HD DoubleDouble& before(int32_t plane, int32_t j) const { return values[int64_t{2} * plane * length + j]; }
  HEALFFT_HD DoubleDouble& current(int32_t plane, int32_t j) const { return before(plane, length + j); }
};

// Some rows of each plane, rounded to doubles, as [plane][capacity][pitch]. Only j >= l means anything.
struct Strip {
  double* values = nullptr;
  int32_t capacity = 0;
  int32_t pitch = 0;
  int32_t first_row = 0;
  int32_t end_row = 0;

  HEALFFT_HD int32_t rows() const { return end_row - first_row; }
  HEALFFT_HD double* row(int32_t plane, int32_t l) const {
    return values + (int64_t{plane} * capacity + (l - first_row)) * pitch;
  }
};

// Fills a pair of rows from their 3j symbols: the first that is not zero and the one before it, or else, for the
// marches that restart, `restart_row` and the one before it. A lane has one element of the field's march.
struct StartMarches {
  static constexpr int32_t kResidentBlocks = 3;

  const March* marches;
  int32_t march_count;
  const double* spectra;
  int32_t spectrum_lmax;
  RowPairs out;
  int32_t restart_row = 0;

  HEALFFT_HD RowTasks<32> spans() const { return {2, out.length}; }
  Tasks tasks() const { return {spans().count(), march_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const March& march = marches[field];
    if (restart_row != 0 && march.restarts == 0) return;
    const bool is_before = spans().row(task) == 0;
    const int32_t row = (restart_row != 0 ? restart_row : march.rows.first_degree) - int32_t{is_before};
    spans().for_each(team, task, out.length, [&](int32_t j) {
      const bool is_zero = row < march.rows.first_degree || j < march.columns.first_degree;
      const Parts parts = is_zero ? Parts{} : element(march, row, j);
      const auto place = [&](int32_t plane) -> DoubleDouble& {
        return is_before ? out.before(plane, j) : out.current(plane, j);
      };
      place(march.even_plane) = parts.even;
      if (march.planes == 2) place(march.even_plane + 1) = parts.odd;
    });
  }

 private:
  struct Parts {
    DoubleDouble even;
    DoubleDouble odd;
  };

  HEALFFT_HD Parts element(const March& march, int32_t row, int32_t j) const {
    const double* spectrum = spectra + int64_t{march.spectrum} * (spectrum_lmax + 1);
    ThreeJ first(row, j, march.rows.spin1, -march.columns.spin1);
    ThreeJ second(row, j, march.rows.spin2, -march.columns.spin2);
    Parts sums;
    const int32_t terms = 2 * lesser(row, j) + 1;
    HEALFFT_UNROLL(1)
    for (int32_t i = 0; i < terms; ++i) {
      const int32_t l = row + j - i;
      const DoubleDouble weight = DoubleDouble{2.0 * l + 1} * DoubleDouble{l <= spectrum_lmax ? spectrum[l] : 0};
      const DoubleDouble term = weight * first.value() * second.value();
      sums = i % 2 == 0 ? Parts{sums.even + term, sums.odd} : Parts{sums.even, sums.odd + term};
      first.step();
      second.step();
    }
    const DoubleDouble scale = march.rows.norm[row] * march.columns.norm[j] * DoubleDouble{std::numbers::inv_pi / 4} /
                               square_root(first.total() * second.total());
    return {scale * sums.even, scale * sums.odd};
  }
};

// A sum of products whose error is that of double-double in its largest term. It is normalised once, at the end.
class CompensatedSum {
 public:
  HEALFFT_HD explicit CompensatedSum(DoubleDouble start) : sum_(start) {}

  HEALFFT_HD void add(DoubleDouble a, DoubleDouble b) {
    const double product = std::fma(a.high, b.high, 0.0);
    const double rest = std::fma(a.high, b.low, std::fma(a.low, b.high, std::fma(a.high, b.high, -product)));
    const DoubleDouble sum = DoubleDouble::exact_sum(sum_.high, product);
    sum_ = {sum.high, (sum_.low + rest) + sum.low};
  }

  HEALFFT_HD DoubleDouble total() const {
    const double high = sum_.high + sum_.low;
    return {high, sum_.low - (high - sum_.high)};
  }

 private:
  DoubleDouble sum_;
};

// What H[l + 1][j] is made of. `other` is H[l][j] of the other plane.
struct Stencil {
  DoubleDouble left;
  DoubleDouble right;
  DoubleDouble before;
  DoubleDouble other;
};

// Of one row, or one column.
struct StepFactors {
  DoubleDouble down;
  DoubleDouble centre;
};

template <int32_t kPlanes>
HEALFFT_HD DoubleDouble next_element(const StepFactors& row, const StepFactors& column, const Stencil& values) {
  CompensatedSum sum(values.right);
  sum.add({-row.down.high, -row.down.low}, values.before);
  if constexpr (kPlanes == 2) sum.add(column.centre - row.centre, values.other);
  sum.add(column.down, values.left);
  return sum.total();
}

// Writes kSteps rows of every march to a strip, and advances its pair of rows as far. This is a heavy kernel, which
// each back end runs by tiles. A tile repeats kSteps columns on each side of its own, so that it needs no other's
// results.
struct AdvanceMarches {
  static constexpr int32_t kSteps = 32;
  static constexpr int32_t kLanes = 256;
  static constexpr int32_t kOwnLanes = kLanes - 2 * kSteps;

  const March* marches;
  int32_t march_count;
  MarchExtent extent;
  int32_t first_row;  // a multiple of kSteps
  RowPairs in;
  RowPairs out;
  Strip strip;  // it has room for all kSteps rows

  int32_t tiles() const {
    return ceil_div(greater(extent.width, extent.end(first_row + kSteps)) - first_row, kOwnLanes);
  }
  HEALFFT_HD int32_t column(int32_t tile, int32_t lane) const { return first_row + tile * kOwnLanes + lane - kSteps; }
  // Any other column starts from zeros, and no wanted element depends on it.
  HEALFFT_HD bool is_known(int32_t j) const { return j >= first_row && j < extent.end(first_row); }

  static HEALFFT_HD StepFactors factors(const Harmonics& harmonics, int32_t l) {
    return {harmonics.down[l], harmonics.centre[l]};
  }
};

}  // namespace healfft::core
