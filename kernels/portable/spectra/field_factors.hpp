// The Cholesky factors of a covariance of many fields; docs/algorithms.md has the treatment of singular ones.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/spectra/covariance.hpp"

namespace healfft::core {

// A batch of [size][size][degrees].
struct Matrices {
  double* data = nullptr;
  int32_t size = 0;
  int32_t degrees = 0;
  int64_t item_stride = 0;  // 0 where all items share one
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  HEALFFT_HD double& at(int32_t item, int32_t i, int32_t j, int32_t l) const {
    return data[item * item_stride + i * row_stride + j * column_stride + l];
  }

  Matrices from_item(int64_t item) const {
    return {data + item * item_stride, size, degrees, item_stride, row_stride, column_stride};
  }

  Matrices transposed() const { return {data, size, degrees, item_stride, column_stride, row_stride}; }
};

// The lower triangle L of L L^T = C, or NaN if C is no covariance. A team owns one l of one item, and goes through the
// columns in turn; a lane owns a row of each. The scratch has a flag for each lane.
struct FactorCovariance {
  Matrices covariance;
  Matrices factors;
  double slack;  // that rounding may have cost a correlation matrix
  int32_t items;

  Tasks tasks() const { return {factors.degrees, items, kLongestSide}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t l, int32_t item) const {
    if (factor(team, item, l, 0) || factor(team, item, l, slack)) return;
    team.for_each(factors.size * factors.size, [&](int32_t at) {
      factors.at(item, at / factors.size, at % factors.size, l) = std::numeric_limits<double>::quiet_NaN();
    });
  }

 private:
  // Of C with its diagonal times 1 + lift. Returns whether that is what L L^T gives, to within the slack.
  template <class Team>
  HEALFFT_HD bool factor(Team team, int32_t item, int32_t l, double lift) const {
    const auto given = [&](int32_t i, int32_t j) { return covariance.at(item, i, j, l); };
    const auto found = [&](int32_t i, int32_t j) -> double& { return factors.at(item, i, j, l); };
    const auto rest_of = [&](int32_t i, int32_t j) {
      double rest = given(i, j) * (i == j ? 1 + lift : 1);
      for (int32_t k = 0; k < j; ++k) rest -= found(i, k) * found(j, k);
      return rest;
    };
    bool has_fault = false;  // in this lane's rows
    for (int32_t j = 0; j < factors.size; ++j) {
      const double pivot = rest_of(j, j);
      const double root = pivot > kSingularTolerance * given(j, j) ? std::sqrt(pivot) : 0;
      team.for_each(factors.size, [&](int32_t i) {
        const double rest = i < j ? 0 : rest_of(i, j);
        found(i, j) = root == 0 ? 0 : i == j ? root : rest / root;
        const double allowed = slack * std::sqrt(given(i, i)) * std::sqrt(given(j, j));
        const bool is_symmetric = std::isfinite(allowed) && std::fabs(given(i, j) - given(j, i)) <= allowed;
        if (!is_symmetric || (root == 0 && !(std::fabs(rest) <= allowed))) has_fault = true;
      });
    }
    return !any_in_team(team, has_fault);
  }

  template <class Team>
  static HEALFFT_HD bool any_in_team(Team team, bool own) {
    auto* flags = reinterpret_cast<bool*>(team.scratch);
    team.for_each(kLongestSide, [&](int32_t lane) { flags[lane] = own; });
    bool any = false;
    team.for_each(kLongestSide, [&](int32_t /*lane*/) {
      for (int32_t lane = 0; lane < kLongestSide; ++lane) any = any || flags[lane];
    });
    return any;
  }
};

// status = 1 + the lowest l whose factor is NaN, or 0. An item has one row, and an element is one l.
struct FindUnfactoredDegree {
  using Value = int32_t;

  Matrices factors;
  int32_t* status = nullptr;
  int32_t items = 0;

  HEALFFT_HD int32_t rows() const { return 1; }
  HEALFFT_HD int32_t length(int32_t /*row*/) const { return factors.degrees; }

  HEALFFT_HD Value load(int32_t item, int32_t /*row*/, int32_t l) const {
    return std::isnan(factors.at(item, 0, 0, l)) ? l : identity();
  }

  static HEALFFT_HD Value identity() { return INT32_MAX; }
  static HEALFFT_HD Value combine(Value a, Value b) { return lesser(a, b); }
  HEALFFT_HD void store(int32_t item, int32_t /*row*/, Value l) const { status[item] = l == identity() ? 0 : l + 1; }
};

}  // namespace healfft::core
