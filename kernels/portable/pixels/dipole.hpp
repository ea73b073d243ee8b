// The weighted least-squares fit of (1, x, y, z) to a map, its removal, and their adjoints. With those four functions
// as the columns of B, the weights W and G = B^T W B:
//
//   the fit      c = G^-1 B^T W m          its adjoint   W B G^-1 c
//   the removal  m - B c                   its adjoint   m - W B G^-1 B^T m
//
// Each takes sums along every ring, then sums over the rings, then at most one sweep over the pixels.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/pixels/point_list.hpp"
#include "kernels/portable/pixels/real_fields.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"

namespace healfft::core {

constexpr int32_t kFitTerms = 4;

template <int32_t kCount>
struct Sums {
  double of[kCount];
};

// What the two reductions share.
template <int32_t kCount>
struct AddsSums {
  using Value = Sums<kCount>;

  static HEALFFT_HD Value identity() { return {}; }
  static HEALFFT_HD Value combine(Value a, const Value& b) {
    HEALFFT_UNROLL(16)
    for (int32_t i = 0; i < kCount; ++i) a.of[i] += b.of[i];
    return a;
  }
};

struct DipoleProblem {
  Pixelisation pixels;
  RealFields maps;          // no data for the adjoint of the fit
  RealFields factors;       // no data if they are all 1
  double least_height = 0;  // |z| of a pixel that the fit takes
  double missing_value = 0;
  int32_t terms = kFitTerms;  // 1 for a monopole
  bool is_adjoint = false;

  HEALFFT_HD double value(int32_t field, int64_t pixel) const {
    return maps.array.data == nullptr ? 0 : maps[field].load(pixel);
  }

  HEALFFT_HD bool is_missing(double value) const {
    if (is_adjoint) return false;
    return !std::isfinite(value) || value == missing_value || (is_unseen(missing_value) && is_unseen(value));
  }

  HEALFFT_HD double weight(int32_t field, int32_t ring, int64_t pixel) const {
    if (std::fabs(pixels.tilts[ring].re) < least_height) return 0;
    return factors.array.data == nullptr ? 1 : factors[field].load(pixel);
  }
};

// With c and s for the cosine and sine of phi: of the weights times 1, c, s, c c and c s, then of the data times 1, c,
// s.
using RingSums = Sums<8>;

struct SumAlongRings : AddsSums<8> {
  DipoleProblem problem;
  RingSums* sums;  // [field][ring]
  int32_t items;   // fields

  HEALFFT_HD int32_t rows() const { return ring_count(problem.pixels.nside); }
  HEALFFT_HD int32_t length(int32_t row) const { return 4 * ring_quarter(problem.pixels.nside, row + 1); }

  HEALFFT_HD Value load(int32_t field, int32_t row, int32_t j) const {
    const RingPosition at{row + 1, j};
    const int64_t pixel = problem.pixels.number(at);
    const double value = problem.value(field, pixel);
    if (problem.is_missing(value)) return {};
    const double w = problem.weight(field, at.ring, pixel);
    const double m = problem.is_adjoint ? value : w * value;
    const ComplexDouble east = problem.terms == 1 ? ComplexDouble{} : quick_phase(problem.pixels.phi(at));
    const double c = east.re;
    const double s = east.im;
    return {{w, w * c, w * s, w * c * c, w * c * s, m, m * c, m * s}};
  }

  HEALFFT_HD void store(int32_t field, int32_t row, const Value& total) const {
    sums[int64_t{field} * rows() + row] = total;
  }
};

// Sums the lower triangle of G, by rows, and the right-hand side; then solves.
struct SolveDipoles : AddsSums<14> {
  Pixelisation pixels;
  int32_t terms;
  const RingSums* sums;
  RealFields given;   // if it has data: the right-hand sides, negated on the way, in place of those of the sums
  double* solutions;  // [field][kFitTerms]
  RealFields fit;     // if it has data, a copy of them
  int32_t items;      // fields

  HEALFFT_HD int32_t rows() const { return 1; }
  HEALFFT_HD int32_t length(int32_t /*row*/) const { return ring_count(pixels.nside); }

  HEALFFT_HD Value load(int32_t field, int32_t /*row*/, int32_t i) const {
    const RingSums ring = sums[int64_t{field} * length(0) + i];
    const double* of = ring.of;
    const double z = pixels.tilts[i + 1].re;
    const double r = pixels.tilts[i + 1].im;
    return {{of[0], r * of[1], r * r * of[3], r * of[2], r * r * of[4], r * r * (of[0] - of[3]), z * of[0],
             z * r * of[1], z * r * of[2], z * z * of[0], of[5], r * of[6], r * of[7], z * of[5]}};
  }

  HEALFFT_HD void store(int32_t field, int32_t /*row*/, const Value& total) const {
    double matrix[kFitTerms][kFitTerms];
    double side[kFitTerms];
    HEALFFT_UNROLL(4)
    for (int32_t i = 0; i < kFitTerms; ++i) {
      side[i] = i >= terms ? 0 : given.array.data == nullptr ? total.of[10 + i] : -given[field].load(i);
      HEALFFT_UNROLL(4)
      for (int32_t j = 0; j <= i; ++j) {
        matrix[i][j] = matrix[j][i] = i < terms ? total.of[i * (i + 1) / 2 + j] : i == j ? total.of[0] : 0;
      }
    }
    const bool is_determined = solve(matrix, side);
    HEALFFT_UNROLL(4)
    for (int32_t i = 0; i < kFitTerms; ++i) {
      const double solution = i >= terms ? 0 : is_determined ? side[i] : kNotANumber;
      solutions[field * kFitTerms + i] = solution;
      if (fit.array.data != nullptr) fit[field].store(i, solution);
    }
  }

 private:
  // Gauss-Jordan elimination, which needs no pivoting for a positive matrix. A pivot that is mere rounding fails it.
  static HEALFFT_HD bool solve(double (&matrix)[kFitTerms][kFitTerms], double (&side)[kFitTerms]) {
    const double rounding = 1e-14 * matrix[0][0];
    bool is_determined = true;
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < kFitTerms; ++k) {
      is_determined = is_determined && matrix[k][k] > std::fabs(rounding);
      HEALFFT_UNROLL(4)
      for (int32_t i = 0; i < kFitTerms; ++i) {
        if (i == k) continue;
        const double multiple = matrix[i][k] / matrix[k][k];
        side[i] -= multiple * side[k];
        HEALFFT_UNROLL(4)
        for (int32_t j = k; j < kFitTerms; ++j) matrix[i][j] -= multiple * matrix[k][j];
      }
    }
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < kFitTerms; ++k) side[k] /= matrix[k][k];
    return is_determined;
  }
};

// out = map - B c, or map - W B c for an adjoint. A team owns a run of a field, and a lane a pixel at a time.
struct SubtractDipoles {
  DipoleProblem problem;
  const double* solutions;
  RealFields out;
  int32_t fields;

  Tasks tasks() const { return {PointTasks{problem.pixels.count()}.tasks().count, fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const double* solution = solutions + field * kFitTerms;
    const double monopole = solution[0];
    const Vector3 dipole{solution[1], solution[2], solution[3]};
    const RealArray map = out[field];
    PointTasks{problem.pixels.count()}.for_each(team, task, [&](int64_t pixel) {
      const double value = problem.value(field, pixel);
      const RingPosition at = problem.pixels.on_ring(pixel);
      double fitted = monopole;
      if (problem.terms > 1) fitted += dot(dipole, problem.pixels.centre(at.ring, quick_phase(problem.pixels.phi(at))));
      if (problem.is_adjoint) fitted *= problem.weight(field, at.ring, pixel);
      map.store(pixel, problem.is_missing(value) ? value : value - fitted);
    });
  }
};

}  // namespace healfft::core
