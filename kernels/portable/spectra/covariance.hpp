// The order of spectra, and the covariance matrix that they form at one l.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/transform/alm_tile.hpp"

namespace healfft::core {

// Where the spectrum of components i <= j lies. Diagonal follows diagonal: TT, EE, BB, TE, EB, TB.
HEALFFT_HD constexpr int32_t spectrum_index(int32_t components, int32_t i, int32_t j) {
  return spectrum_count(components) - spectrum_count(components - (j - i)) + i;
}

// A batch of [spectrum][lmax + 1].
struct Spectra {
  RealArray array;
  int64_t item_stride = 0;  // 0 where all items share one set

  HEALFFT_HD int64_t index(const AlmView& alm, int32_t item, int32_t i, int32_t j, int32_t l) const {
    return item * item_stride + spectrum_index(alm.fields.components, i, j) * (alm.layout.lmax + 1) + l;
  }

  Spectra from_item(int64_t item) const { return {array + item * item_stride, item_stride}; }
};

// The lower triangle of a 3 x 3 matrix. Components that a field lacks are zero.
struct Triangle {
  double a00, a10, a11, a20, a21, a22;
};

HEALFFT_HD Triangle covariance_at(const Spectra& spectra, const AlmView& alm, int32_t item, int32_t l) {
  const auto entry = [&](int32_t j, int32_t i) {
    const bool exists = j < alm.fields.components && l >= alm.spin_of(j);
    return exists ? *spectra.array.at<double>(spectra.index(alm, item, i, j, l)) : 0.0;
  };
  return {entry(0, 0), entry(1, 0), entry(1, 1), entry(2, 0), entry(2, 1), entry(2, 2)};
}

// Measured spectra of fully correlated fields are singular only to rounding.
constexpr double kSingularTolerance = 1e-12;

// Works on correlations, so that the verdict does not depend on each component's units.
HEALFFT_HD bool is_positive_semidefinite(const Triangle& c) {
  const auto is_variance = [](double value) { return value >= 0 && value < HUGE_VAL; };
  const auto correlation = [](double cross, double first, double second) {
    return cross == 0 ? 0 : cross / (std::sqrt(first) * std::sqrt(second));
  };
  const auto is_correlation = [](double value) { return std::fabs(value) <= 1 + kSingularTolerance; };
  const double r10 = correlation(c.a10, c.a00, c.a11);
  const double r20 = correlation(c.a20, c.a00, c.a22);
  const double r21 = correlation(c.a21, c.a11, c.a22);
  const double determinant = 1 + 2 * r10 * r20 * r21 - r10 * r10 - r20 * r20 - r21 * r21;
  return is_variance(c.a00) && is_variance(c.a11) && is_variance(c.a22) && is_correlation(r10) && is_correlation(r20) &&
         is_correlation(r21) && determinant >= -kSingularTolerance;
}

// L with L L^T = c, singular or not. If there is none, a negative variance counts as zero and a cross term is cut to
// what the variances allow. NaN stays NaN.
HEALFFT_HD Triangle cholesky(const Triangle& c) {
  const auto root = [](double rest, double variance) {
    return rest <= 0 || rest < kSingularTolerance * variance ? 0 : std::sqrt(rest);
  };
  const auto share = [&](double cross, double pivot, double rest) {
    const double most = root(rest, 0);
    return pivot == 0 ? 0 : greater(lesser(cross / pivot, most), -most);
  };
  Triangle factor{};
  factor.a00 = root(c.a00, c.a00);
  factor.a10 = share(c.a10, factor.a00, c.a11);
  factor.a11 = root(c.a11 - factor.a10 * factor.a10, c.a11);
  factor.a20 = share(c.a20, factor.a00, c.a22);
  const double rest = c.a22 - factor.a20 * factor.a20;
  factor.a21 = share(c.a21 - factor.a20 * factor.a10, factor.a11, rest);
  factor.a22 = root(rest - factor.a21 * factor.a21, c.a22);
  return factor;
}

}  // namespace healfft::core
