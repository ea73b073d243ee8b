// docs/algorithms.md derives the weights.
#include "src/grid/equiangular.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace healfft::core {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;
constexpr long double kNegligible = 1e-20L;
constexpr long double kLeastSeriesPhase = 30;  // terms times sin(theta): the tail's fall to about exp(-2 times it)

using Complex = std::complex<long double>;

// pi steps / points, whose multiples are reduced exactly.
struct Angle {
  int64_t steps;
  int64_t points;

  long double radians() const { return kPi * steps / points; }
  Complex turned(int64_t times) const { return std::polar(1.0L, kPi * (times * steps % (2 * points)) / points); }
};

// The sum of sin((2k - 1) theta) / (2k - 1) over k = 1 ... terms.
long double square_wave(Angle theta, int32_t terms) {
  const long double sine = std::sin(theta.radians());
  if (terms * sine < kLeastSeriesPhase) {
    long double sum = 0;
    for (int64_t odd = 2 * terms - 1; odd > 0; odd -= 2) sum += theta.turned(odd).imag() / odd;
    return sum;
  }
  const long double first = terms + 0.5L;
  const Complex ratio{0.5L, -0.5L / std::tan(theta.radians())};
  Complex term = 1;
  Complex tail = 0;
  for (long double r = 1; std::norm(term) > kNegligible * kNegligible; ++r) {
    tail += term;
    term *= ratio * (r / (first + r));
  }
  return kPi / 4 - (theta.turned(int64_t{2} * terms) * tail).real() / (4 * first * sine);
}

// Unless the rule has every point of the meridian, it gives the poles no weight.
RulePoint rule_point(const Meridian& meridian, int32_t ring, bool has_every_point) {
  const int32_t points = meridian.points;
  const int32_t from_north = 2 * ring + (meridian.starts_on_pole ? 0 : 1);
  const Angle theta{std::min(from_north, points - from_north), points};
  const int32_t terms = (meridian.starts_on_pole ? points : points - 1) / 4;
  long double density = 4 * std::sin(theta.radians()) * square_wave(theta, terms);
  if (has_every_point) {
    const long double last = 2 * theta.turned(int64_t{2} * terms).real();
    density += last / (2 * terms + 1);
    if (4 * terms == points) density += last / (4.0L * terms * terms - 1);
  }
  return {2 * from_north == points ? Latitude{} : Latitude::of_colatitude(theta.radians()), 2 * from_north > points,
          (theta.steps == 0 ? 1 : 2) * density / points};
}

}  // namespace

std::optional<Meridian> meridian_of(const GridSpec& grid) {
  const int32_t rings = grid.ring_count();
  switch (grid.kind) {
    case HEALFFT_GRID_CLENSHAW_CURTIS:
      return Meridian{2 * rings - 2, true};
    case HEALFFT_GRID_FEJER_1:
      return Meridian{2 * rings, false};
    case HEALFFT_GRID_MCEWEN_WIAUX:
      return Meridian{2 * rings - 1, false};
    case HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED:
      return Meridian{2 * rings - 1, true};
    default:
      return std::nullopt;
  }
}

std::vector<RulePoint> equiangular_rule(const GridSpec& grid) {
  const std::optional<Meridian> whole = meridian_of(grid);
  // The others are Clenshaw-Curtis rings that lack a pole, or both.
  const int32_t skipped = grid.kind == HEALFFT_GRID_FEJER_2 ? 1 : 0;
  const Meridian meridian = whole.value_or(Meridian{2 * (grid.ring_count() + skipped), true});
  std::vector<RulePoint> rule(grid.ring_count());
  for (int32_t ring = 0; ring < grid.ring_count(); ++ring) {
    rule[ring] = rule_point(meridian, ring + skipped, whole.has_value());
  }
  return rule;
}

}  // namespace healfft::core
