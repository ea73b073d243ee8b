#include "src/transform/solver_scales.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "src/transform/wind_factors.hpp"

namespace healfft::core {
namespace {

static_assert(std::numeric_limits<long double>::max_exponent >= 16384);

// The diagonal of S^T P^2 S, averaged over m. E and B each see half of Q and half of U.
long double mean_weight(const PlanSpec& spec, std::span<const long double> squares, int32_t component) {
  const bool is_scalar = squares.size() == 1 || (spec.field == HEALFFT_FIELD_TQU && component == 0);
  const long double sum = is_scalar ? squares.front() : (squares.back() + squares[squares.size() - 2]) / 2;
  return sum / (4 * std::numbers::pi_v<long double>);
}

}  // namespace

double normalising_factor(long double norm) {
  constexpr int kMostExponent = 1020;
  return std::isnormal(norm) ? std::ldexp(1.0, std::clamp(-std::ilogb(norm), -kMostExponent, kMostExponent)) : 1;
}

SolverScales::SolverScales(const PlanSpec& spec)
    : spec_(spec),
      preconditioner_(table_size(spec)),
      tables_(table_size(spec) * static_cast<int64_t>(SolverTable::kCount)) {}

double& SolverScales::at(SolverTable table, int64_t index) {
  return tables_[static_cast<int64_t>(table) * table_size(spec_) + index];
}

void SolverScales::set_operator(std::span<const double> beam, std::span<const long double> weight_squares,
                                bool has_weights, const healfft_solve_options& options) {
  const long double damping = options.damping;
  const auto gain = [&](int64_t i) -> long double {
    const auto component = static_cast<int32_t>(i / (spec_.lmax + 1));
    const bool is_t = spec_.field == HEALFFT_FIELD_TQU && component == 0;
    const auto l = static_cast<int32_t>(i % (spec_.lmax + 1));
    // A factor below the spin multiplies nothing, so it may hold anything.
    if (l < (is_t ? 0 : std::abs(spec_.spin))) return 0;
    return beam[i % beam.size()] * static_cast<long double>(spec_.is_wind() ? wind_synthesis_factor(spec_, l) : 1);
  };
  const auto diagonal = [&](int64_t i) {
    const long double weight = mean_weight(spec_, weight_squares, static_cast<int32_t>(i / (spec_.lmax + 1)));
    return std::sqrt(weight * gain(i) * gain(i) + damping * damping);
  };
  long double largest = 0;
  for (int64_t i = 0; i < table_size(spec_); ++i) largest = std::max(largest, diagonal(i));
  const long double uniform = std::isnormal(largest) ? std::ldexp(1.0L, -std::ilogb(largest)) : 1;

  if (has_weights) weight_factor_ = normalising_factor(std::sqrt(*std::ranges::max_element(weight_squares)));
  const bool preconditions =
      options.preconditioner == HEALFFT_PRECONDITIONER_DIAGONAL ||
      (options.preconditioner == HEALFFT_PRECONDITIONER_AUTO && (damping > 0 || spec_.is_wind()));
  for (int64_t i = 0; i < table_size(spec_); ++i) {
    preconditioner_[i] = preconditions && diagonal(i) > 0 ? 1 / diagonal(i) : uniform;
    const auto damped = static_cast<double>(damping * preconditioner_[i]);
    at(SolverTable::kGain, i) = static_cast<double>(gain(i) * preconditioner_[i] / weight_factor_);
    at(SolverTable::kDamping, i) = damped;
    at(SolverTable::kMinusDampingSquared, i) = -damped * damped;
  }
}

void SolverScales::set_data_factor(double factor) {
  // Only a coefficient that is zero, or that no double can hold, meets this limit.
  const auto finite = [](long double value) {
    return static_cast<double>(std::min<long double>(value, std::numeric_limits<double>::max()));
  };
  for (int64_t i = 0; i < table_size(spec_); ++i) {
    const long double to_result = preconditioner_[i] / weight_factor_ / factor;
    at(SolverTable::kToResult, i) = finite(to_result);
    at(SolverTable::kFromResult, i) = finite(1 / to_result);
  }
}

}  // namespace healfft::core
