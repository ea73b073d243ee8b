#include "reference/quadrature.h"

#include <cmath>
#include <complex>
#include <stdexcept>

namespace healfft_test::reference {
namespace {

struct LegendreValue {
  Real value;
  Real slope;  // by theta
};

// Bonnet's recurrence for the differences P_k - P_{k-1}, since cos(theta) has too few digits of a small theta.
LegendreValue legendre_polynomial(int64_t degree, Real theta) {
  const Real depth = 2 * std::sin(theta / 2) * std::sin(theta / 2);
  Real value = 1;
  Real difference = 0;
  for (int64_t k = 0; k < degree; ++k) {
    difference = (k * difference - (2 * k + 1) * depth * value) / (k + 1);
    value += difference;
  }
  return {value, degree * (difference - depth * value) / std::sin(theta)};
}

Node gauss_node(int64_t count, int64_t ring) {
  if (2 * ring >= count) {
    const Node mirror = gauss_node(count, count - 1 - ring);
    return {kPi - mirror.theta, mirror.weight};
  }
  Real theta = kPi * (ring + 0.75L) / (count + 0.5L);
  for (int step = 0; step < 20; ++step) {
    const auto [value, slope] = legendre_polynomial(count, theta);
    const Real change = value / slope;
    theta -= change;
    if (std::abs(change) < 1e-17L * theta) return {theta, 2 / (slope * slope)};
  }
  throw std::logic_error("Newton's method did not find a Gauss node");
}

// By bisection, since an extremum of P lies between each two of its zeros.
Node lobatto_node(int64_t count, int64_t ring) {
  if (2 * ring >= count) {
    const Node mirror = lobatto_node(count, count - 1 - ring);
    return {kPi - mirror.theta, mirror.weight};
  }
  const Real end_weight = Real(2) / (count * (count - 1));
  if (ring == 0) return {0, end_weight};
  Real low = gauss_node(count - 1, ring - 1).theta;
  Real high = gauss_node(count - 1, ring).theta;
  for (int step = 0; step < 66; ++step) {
    const Real middle = (low + high) / 2;
    const auto [value, slope] = legendre_polynomial(count - 1, middle);
    (value * slope > 0 ? low : high) = middle;
  }
  const Real extremum = legendre_polynomial(count - 1, low).value;
  return {low, end_weight / (extremum * extremum)};
}

// Integrates the cosine series through the rings and their images: cos(k theta) gives 2 / (1 - k^2) for even k.
Real cosine_series_weight(const Circle& circle, int64_t ring) {
  const std::complex<Real> step = std::polar(Real(1), 2 * circle.theta(ring));
  std::complex<Real> phase = 1;
  Real sum = 2;
  for (int64_t k = 2; 2 * k <= circle.points; k += 2) {
    phase *= step;
    sum += (2 * k == circle.points ? 2 : 4) * phase.real() / (1 - k * k);
  }
  return (circle.is_pole(ring) ? 1 : 2) * sum / circle.points;
}

// Without the poles, it is f sin(theta) that has a series, in sines: sin(k theta) gives 2 / k for odd k.
Real sine_series_weight(const Circle& circle, int64_t ring) {
  const Real theta = circle.theta(ring);
  const std::complex<Real> step = std::polar(Real(1), 2 * theta);
  std::complex<Real> phase = std::polar(Real(1), theta);
  Real sum = 0;
  for (int64_t k = 1; 2 * k < circle.points; k += 2, phase *= step) sum += 2 * phase.imag() / k;
  return 4 * std::sin(theta) * sum / circle.points;
}

}  // namespace

Circle circle_of(int32_t kind, int64_t count) {
  switch (kind) {
    case HEALFFT_GRID_CLENSHAW_CURTIS:
      return {2 * count - 2, 0};
    case HEALFFT_GRID_FEJER_1:
      return {2 * count, 1};
    case HEALFFT_GRID_FEJER_2:
      return {2 * count + 2, 2};
    case HEALFFT_GRID_MCEWEN_WIAUX:
      return {2 * count - 1, 1};
    case HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED:
      return {2 * count - 1, 0};
    case HEALFFT_GRID_DRISCOLL_HEALY:
      return {2 * count, 0};
    default:
      throw std::logic_error("the grid is not equiangular");
  }
}

Node node_of(int32_t kind, int64_t count, int64_t ring) {
  if (kind == HEALFFT_GRID_GAUSS_LEGENDRE || kind == HEALFFT_GRID_OCTAHEDRAL) return gauss_node(count, ring);
  if (kind == HEALFFT_GRID_GAUSS_LOBATTO) return lobatto_node(count, ring);
  const Circle circle = circle_of(kind, count);
  const bool lacks_poles = kind == HEALFFT_GRID_FEJER_2 || kind == HEALFFT_GRID_DRISCOLL_HEALY;
  return {circle.theta(ring), (lacks_poles ? sine_series_weight : cosine_series_weight)(circle, ring)};
}

}  // namespace healfft_test::reference
