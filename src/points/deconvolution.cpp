#include "src/points/deconvolution.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <ranges>

#include "src/points/polynomial_fit.hpp"
#include "src/points/window.hpp"

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr int32_t kTerms = 20;

// Half of the band, about the nodes' Nyquist frequency pi, in which the response falls from 1 to 0.
long double transition_of(const PlanSpec& spec) { return kPi * (1 - spec.lmax / (2.0L * spec.points.value().nodes)); }

// The response at the frequencies pi (i + 1/2) / half_period. Its fall is the running sum of an "exponential of a
// semicircle", which is what the weights' own decay then follows.
std::vector<long double> sampled_response(const PlanSpec& spec, int32_t half_period) {
  const long double step = kPi / half_period;
  const long double transition = transition_of(spec);
  std::vector<long double> response(static_cast<size_t>((kPi + transition) / step));
  long double total = 0;
  for (size_t i = response.size(); i-- > 0;) {
    const long double place = ((i + 1) * step - kPi) / transition;
    if (place * place < 1) total += std::exp(spec.points.value().sharpness * (std::sqrt(1 - place * place) - 1));
    response[i] = total;
  }
  const long double cells_for_a_step = spec.grid.value().ring_count() / (2.0L * spec.points.value().nodes);
  for (size_t i = 0; i < response.size(); ++i) {
    response[i] /= total * window_spectrum(spec.points.value().window, (i + 0.5L) * step / cells_for_a_step);
  }
  return response;
}

}  // namespace

std::vector<double> order_deconvolution(const PlanSpec& spec, const std::vector<int32_t>& orders) {
  std::vector<double> factors;
  factors.reserve(orders.size());
  for (const int32_t m : orders) {
    const long double frequency = 2 * kPi * m / spec.grid.value().lengths.front();
    factors.push_back(static_cast<double>(1 / window_spectrum(spec.points.value().window, frequency)));
  }
  return factors;
}

ResamplingDeconvolution::ResamplingDeconvolution(const PlanSpec& spec)
    : half_width_(static_cast<double>(spec.points.value().sharpness / transition_of(spec))) {
  // The midpoint rule repeats the weights with this period, where they have long died out.
  const auto half_period = static_cast<int32_t>(1.25 * half_width_) + 2;
  const std::vector<long double> response = sampled_response(spec, half_period);
  const auto exact_weight = [&](long double distance) {
    const std::complex<long double> half_turn = std::polar(1.0L, kPi * distance / (2 * half_period));
    const std::complex<long double> turn = half_turn * half_turn;
    std::complex<long double> sum = 0;
    for (const long double value : std::views::reverse(response)) sum = sum * turn + value;
    return (sum * half_turn).real() / half_period;
  };
  for (int32_t step = 0; step < half_width_; ++step) {
    polynomials_.push_back(
        fit_polynomial(kTerms, [&](long double place) { return exact_weight(step + (place + 1) / 2); }));
  }
}

double ResamplingDeconvolution::weight(long double distance) const {
  distance = std::abs(distance);
  if (distance >= half_width_) return 0;
  const auto step = static_cast<size_t>(distance);
  const auto place = static_cast<double>(2 * (distance - step) - 1);
  double sum = 0;
  for (const double coefficient : std::views::reverse(polynomials_[step])) sum = sum * place + coefficient;
  return sum;
}

}  // namespace healfft::core
