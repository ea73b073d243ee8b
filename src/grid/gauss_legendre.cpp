// Newton's method in theta; docs/algorithms.md derives both ways to evaluate P_n.
#include "src/grid/gauss_legendre.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr long double kNegligible = 1e-21L;
constexpr long double kLeastSeriesPhase = 30;  // n sin(theta): the terms fall to about exp(-2 times it)
constexpr int32_t kNewtonSteps = 4;            // each doubles the digits of a guess that has three

struct Evaluation {
  long double value;
  long double slope;  // in theta
};

class LegendrePolynomial {
 public:
  explicit LegendrePolynomial(int32_t degree) : degree_(degree) {
    for (int32_t j = 1; j <= degree; ++j) scale_ *= j / (j + 0.5L);
  }

  Evaluation at(long double theta) const {
    return degree_ * std::sin(theta) >= kLeastSeriesPhase ? by_series(theta) : by_recurrence(theta);
  }

 private:
  // In differences, which keep their digits beside the pole.
  Evaluation by_recurrence(long double theta) const {
    const long double versine = Latitude::of_colatitude(theta).versine;
    long double value = 1;
    long double rise = 0;
    for (int32_t l = 0; l < degree_; ++l) {
      rise = (l * rise - (2 * l + 1) * versine * value) / (l + 1);
      value += rise;
    }
    return {value, degree_ * (rise - versine * value) / std::sin(theta)};
  }

  Evaluation by_series(long double theta) const {
    using Complex = std::complex<long double>;
    const long double cotangent = 1 / std::tan(theta);
    Complex term = std::polar(1.0L, (degree_ + 0.5L) * theta - kPi / 4);
    Evaluation sum{0, 0};
    for (long double k = 0.5L; std::norm(term) > kNegligible * kNegligible; ++k) {
      sum.value += term.real();
      sum.slope += (term * Complex{-k * cotangent, degree_ + k}).real();
      term *= Complex{0.5L, -cotangent / 2} * (k * k / ((k + 0.5L) * (degree_ + k + 1)));
    }
    const long double scale = scale_ / std::sqrt(2 * std::sin(theta));
    return {scale * sum.value, scale * sum.slope};
  }

  int32_t degree_;
  long double scale_ = 4 / kPi;
};

}  // namespace

std::vector<RulePoint> gauss_legendre_rule(int32_t count) {
  const LegendrePolynomial polynomial(count);
  const long double order = count + 0.5L;
  std::vector<RulePoint> rule(count);
  for (int32_t j = 0; 2 * j < count; ++j) {
    long double theta = (j + 0.75L) * kPi / order;
    theta += 1 / (8 * order * order * std::tan(theta));
    for (int32_t step = 0; step < kNewtonSteps; ++step) {
      const auto [value, slope] = polynomial.at(theta);
      theta -= value / slope;
    }
    const long double slope = polynomial.at(theta).slope;
    const Latitude latitude = 2 * j + 1 == count ? Latitude{} : Latitude::of_colatitude(theta);
    rule[count - 1 - j] = {latitude, true, 2 / (slope * slope)};
    rule[j] = {latitude, false, 2 / (slope * slope)};
  }
  return rule;
}

std::vector<RulePoint> gauss_lobatto_rule(int32_t count) {
  const LegendrePolynomial polynomial(count - 1);
  const long double order = count - 0.5L;
  const long double eigenvalue = count * (count - 1.0L);
  std::vector<RulePoint> rule(count);
  for (int32_t j = 0; 2 * j < count; ++j) {
    long double theta = 0;
    long double extremum = 1;
    if (j > 0) {
      theta = (j + 0.25L) * kPi / order;
      theta -= 3 / (8 * order * order * std::tan(theta));
      // On sin(theta) times the slope, whose own slope Legendre's equation gives.
      for (int32_t step = 0; step < kNewtonSteps; ++step) {
        const auto [value, slope] = polynomial.at(theta);
        theta += slope / (eigenvalue * value);
      }
      extremum = polynomial.at(theta).value;
    }
    const Latitude latitude = 2 * j + 1 == count ? Latitude{} : Latitude::of_colatitude(theta);
    rule[count - 1 - j] = {latitude, true, 2 / (eigenvalue * extremum * extremum)};
    rule[j] = {latitude, false, 2 / (eigenvalue * extremum * extremum)};
  }
  return rule;
}

}  // namespace healfft::core
