// The f_l of AlmView::wind_factors, which docs/algorithms.md derives.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "src/base/plan_spec.hpp"

namespace healfft::core {

// The rows of a plan's table. The library's own coefficients are turned but not scaled, so that they stay orthonormal.
enum class WindScale : int32_t { kUnit, kSynthesis, kAnalysis };

// For l >= 1. That of analysis is its inverse.
inline double wind_synthesis_factor(const PlanSpec& spec, int32_t l) {
  const double wavenumber = std::sqrt(l * (l + 1.0)) / spec.radius;
  return spec.field == HEALFFT_FIELD_WIND ? 1 / wavenumber : -wavenumber;
}

// Empty for any other field.
inline std::vector<double> wind_factor_table(const PlanSpec& spec) {
  if (!spec.is_wind()) return {};
  const int32_t degrees = spec.lmax + 1;
  std::vector<double> table(size_t{3} * degrees, 1);
  for (int32_t l = 1; l < degrees; ++l) {
    table[degrees + l] = wind_synthesis_factor(spec, l);
    table[2 * degrees + l] = 1 / table[degrees + l];
  }
  return table;
}

}  // namespace healfft::core
