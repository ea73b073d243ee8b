// A coupling matrix is two triangles. The upper is a march down its rows, and the lower a march along its columns,
// which is the same one if the matrix is symmetric. These sweeps take a strip of each to the caller's matrices.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/coupling/march.hpp"

namespace healfft::core {

// A side is a triangle, and also the axis that it marches along: the upper and the rows, or the lower and the columns.
constexpr int32_t kUpper = 0;
constexpr int32_t kLower = 1;
constexpr int32_t kNoPlane = -1;

struct MatrixSide {
  const DoubleDouble* norm = nullptr;
  int32_t even_plane = kNoPlane;
  int32_t odd_plane = kNoPlane;
};

struct Matrix {
  MatrixSide sides[2];
  int32_t pure_fields = 0;
};

// What turns H into each matrix: a factor for each row and each column, as [matrix][rows + columns].
struct Scales {
  double* values = nullptr;
  int32_t matrix_count = 0;
  int32_t rows = 0;
  int32_t columns = 0;

  HEALFFT_HD int32_t length(int32_t side) const { return side == kUpper ? rows : columns; }
  HEALFFT_HD double* of(int32_t matrix, int32_t side) const {
    return values + int64_t{matrix} * (rows + columns) + (side == kUpper ? 0 : rows);
  }
};

// Purifying a field gives it spin 0, and multiplies the matrix by N_l2 / N_l1, where N_l^2 = (l + 2)! / (l - 2)!.
struct FindScales {
  const Matrix* matrices;
  const double* row_factors;
  const double* column_factors;
  Scales out;

  HEALFFT_HD RowTasks<256> spans() const { return {2, greater(out.rows, out.columns)}; }
  Tasks tasks() const { return {spans().count(), out.matrix_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const int32_t side = spans().row(task);
    const double* factors = side == kUpper ? row_factors : column_factors;
    const int32_t pure_fields = matrices[matrix].pure_fields;
    spans().for_each(team, task, out.length(side), [&](int32_t l) {
      const double norm = matrices[matrix].sides[side].norm[l].high;
      double scale = 0;
      if (norm != 0 && (pure_fields == 0 || l >= 2)) {
        const double square = (l - 1.0) * l * (l + 1.0) * (l + 2.0);
        const double purity = pure_fields == 0 ? 1 : pure_fields == 1 ? std::sqrt(square) : square;
        scale = side == kUpper ? 1 / (norm * purity) : purity / norm;
        if (factors != nullptr) scale *= factors[int64_t{matrix} * out.length(side) + l];
      }
      out.of(matrix, side)[l] = scale;
    });
  }
};

// One triangle of one matrix, where it crosses a strip. l is the degree that it marches along, and j the other.
struct MatrixTriangle {
  const double* even;  // the strip's first row, or null
  const double* odd;
  const double* l_scales;
  const double* j_scales;
  int32_t first_row;
  int32_t pitch;

  HEALFFT_HD double at(int32_t l, int32_t j) const {
    const int32_t index = (l - first_row) * pitch + j;
    return l_scales[l] * j_scales[j] * ((even == nullptr ? 0 : even[index]) + (odd == nullptr ? 0 : odd[index]));
  }
};

struct Triangles {
  const Matrix* matrices;
  Scales scales;
  Strip strip;

  // The j of a triangle's row l go from l + side, since the upper has the diagonal, to this.
  HEALFFT_HD int32_t end(int32_t side) const { return scales.length(1 - side); }

  HEALFFT_HD MatrixTriangle of(int32_t matrix, int32_t side) const {
    const MatrixSide& planes = matrices[matrix].sides[side];
    const auto start = [&](int32_t plane) { return plane == kNoPlane ? nullptr : strip.row(plane, strip.first_row); };
    return {start(planes.even_plane),    start(planes.odd_plane), scales.of(matrix, side),
            scales.of(matrix, 1 - side), strip.first_row,         strip.pitch};
  }

  HEALFFT_HD int64_t first_element(int32_t matrix, int32_t row) const {
    return (int64_t{matrix} * scales.rows + row) * scales.columns;
  }
};

// out[l][j] for j >= l. A task has a span of one row.
template <class Real>
struct StoreUpper {
  static constexpr int32_t kSpan = 256;

  Triangles in;
  void* out;

  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<Real>; }
  HEALFFT_HD RowTasks<kSpan> spans() const { return {in.strip.rows(), in.end(kUpper) - in.strip.first_row}; }
  Tasks tasks() const { return {spans().count(), in.scales.matrix_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const MatrixTriangle triangle = in.of(matrix, kUpper);
    const int32_t l = in.strip.first_row + spans().row(task);
    const int32_t start = in.strip.first_row + spans().start(task);
    const int32_t first = greater(start, l);
    const int32_t count = lesser(start + kSpan, in.end(kUpper)) - first;
    if (count <= 0) return;
    Real* row = static_cast<Real*>(out) + in.first_element(matrix, l) + first;
    team.template gather<kSpan>(
        count, [&](int32_t i) { return triangle.at(l, first + i); },
        [&](int32_t i, double value) { row[i] = static_cast<Real>(value); });
  }
};

// out[j][l] for j > l. A task turns a square over in its scratch.
template <class Real>
struct StoreLower {
  static constexpr int32_t kSide = kLongestSide;
  static constexpr int32_t kPitch = kSide + 1;  // a column then lies in different banks

  Triangles in;
  void* out;

  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<Real>; }
  HEALFFT_HD RowTasks<kSide> squares() const {
    return {ceil_div(in.end(kLower) - in.strip.first_row, kSide), in.strip.rows()};
  }
  Tasks tasks() const { return {squares().count(), in.scales.matrix_count, kSide * kPitch * sizeof(Real)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const MatrixTriangle triangle = in.of(matrix, kLower);
    const int32_t first_l = in.strip.first_row + squares().start(task);
    const int32_t first_j = in.strip.first_row + squares().row(task) * kSide;
    if (first_j < first_l) return;
    if (first_j > first_l && first_l + kSide <= in.strip.end_row && first_j + kSide <= in.end(kLower)) {
      turn(team, triangle, matrix, first_l, first_j, [](int32_t /*l*/, int32_t /*j*/) { return true; });
    } else {
      turn(team, triangle, matrix, first_l, first_j,
           [&](int32_t l, int32_t j) { return l < in.strip.end_row && j > l && j < in.end(kLower); });
    }
  }

 private:
  template <class Team, class Has>
  HEALFFT_HD void turn(Team team, const MatrixTriangle& triangle, int32_t matrix, int32_t first_l, int32_t first_j,
                       Has has) const {
    auto* square = reinterpret_cast<Real*>(team.scratch);
    Real* corner = static_cast<Real*>(out) + in.first_element(matrix, first_j) + first_l;
    team.template gather_square<8>(
        kSide,
        [&](int32_t l, int32_t j) { return has(first_l + l, first_j + j) ? triangle.at(first_l + l, first_j + j) : 0; },
        [&](int32_t l, int32_t j, double value) { square[l * kPitch + j] = static_cast<Real>(value); });
    team.template gather_square<8>(
        kSide, [&](int32_t j, int32_t l) { return square[l * kPitch + j]; },
        [&](int32_t j, int32_t l, Real value) {
          if (has(first_l + l, first_j + j)) corner[j * in.scales.columns + l] = value;
        });
  }
};

}  // namespace healfft::core
