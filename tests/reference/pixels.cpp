#include "reference/pixels.h"

#include <algorithm>
#include <cmath>

namespace healfft_test::reference {
namespace {

Real theta_of(const Ring& ring) { return 2 * std::atan2(ring.sin_half_theta, ring.cos_half_theta); }

// The last ring for which `holds`, or 0.
template <class Predicate>
int64_t last_ring(int64_t nside, Predicate holds) {
  int64_t low = 0;
  for (int64_t high = 4 * nside - 1; low < high;) {
    const int64_t middle = (low + high + 1) / 2;
    holds(ring_of(nside, middle)) ? low = middle : high = middle - 1;
  }
  return low;
}

int64_t ring_above(int64_t nside, Real theta) {
  return last_ring(nside, [&](const Ring& ring) { return theta_of(ring) <= theta; });
}

// The pixels on either side of a longitude, with the weights of linear interpolation times `share`.
void add_neighbours(const Ring& ring, Real phi, Real share, Weights& weights) {
  const Real steps = (phi - ring.phi0) / (2 * kPi) * ring.pixel_count;
  const auto west = static_cast<int64_t>(std::floor(steps));
  for (const int64_t j : {west, west + 1}) {
    weights.emplace_back(ring.first_pixel + (j % ring.pixel_count + ring.pixel_count) % ring.pixel_count,
                         share * (1 - std::abs(steps - j)));
  }
}

Real dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

}  // namespace

Direction Direction::of(const Vector& v) { return {std::atan2(std::hypot(v[0], v[1]), v[2]), std::atan2(v[1], v[0])}; }

Vector Direction::vector() const {
  return {std::sin(theta) * std::cos(phi), std::sin(theta) * std::sin(phi), std::cos(theta)};
}

Direction centre_of(int64_t nside, int64_t pixel) {
  const Ring ring = ring_of(nside, last_ring(nside, [&](const Ring& r) { return r.first_pixel <= pixel; }));
  return {theta_of(ring), ring.phi(pixel - ring.first_pixel)};
}

Real distance_from(int64_t nside, int64_t pixel, Direction point) {
  const Direction centre = centre_of(nside, pixel);
  const Real middle = (std::floor(centre.phi / (kPi / 2)) + 0.5L) * kPi / 2;
  const auto projected = [&](Direction at) {
    const Real near = std::min(at.theta, kPi - at.theta);
    const Real z = std::cos(near);
    const Real from_pole = z > 2.0L / 3 ? std::sqrt(6.0L) * std::sin(near / 2) : 2 - 1.5L * z;
    return std::pair{std::remainder(at.phi - middle, 2 * kPi) * 4 / kPi * std::min(from_pole, 1.0L),
                     at.theta == near ? from_pole : 4 - from_pole};
  };
  const auto [x, y] = projected(point);
  const auto [centre_x, centre_y] = projected(centre);
  return nside * (std::abs(x - centre_x) + std::abs(y - centre_y));
}

int64_t pixel_of(int64_t nside, Direction point) {
  const Weights near = bilinear_weights(nside, point);
  return std::ranges::min(near, {}, [&](const auto& tap) { return distance_from(nside, tap.first, point); }).first;
}

Weights bilinear_weights(int64_t nside, Direction point) {
  const int64_t above = ring_above(nside, point.theta);
  const Real north = above == 0 ? 0 : theta_of(ring_of(nside, above));
  const Real south = above + 1 == 4 * nside ? kPi : theta_of(ring_of(nside, above + 1));
  Weights weights;
  for (const auto& [ring, gap] : {std::pair{above, south - point.theta}, {above + 1, point.theta - north}}) {
    const Real share = gap / (south - north);
    if (ring % (4 * nside) != 0) {
      add_neighbours(ring_of(nside, ring), point.phi, share, weights);
      continue;
    }
    for (int64_t j = 0; j < 4; ++j) weights.emplace_back(ring == 0 ? j : 12 * nside * nside - 1 - j, share / 4);
  }
  return weights;
}

std::vector<Real> squared_window(int64_t nside, int64_t lmax, int64_t parts, int32_t spin) {
  std::vector<Real> squares(lmax + 1);
  const int64_t each = parts * parts;
  for (int64_t pixel = 0; pixel < 2 * nside * nside; ++pixel) {
    const bool is_polar = pixel < nside * nside;  // faces 0 and 4 stand for eight and for four
    const int64_t nested = is_polar ? pixel : pixel + 3 * nside * nside;
    const Vector c = centre_of(nside, ring_number(nside, HEALFFT_ORDER_NESTED, nested)).vector();
    std::vector<Vector> points;
    for (int64_t part = nested * each; part < (nested + 1) * each; ++part) {
      points.push_back(centre_of(nside * parts, ring_number(nside * parts, HEALFFT_ORDER_NESTED, part)).vector());
    }
    for (const Vector& a : points) {
      for (const Vector& b : points) {
        const Real x = dot(a, b);
        const Real volume = dot(c, {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]});
        const Real turn = spin == 0 ? 1 : std::cos(4 * std::atan2(volume, 1 + x + dot(a, c) + dot(b, c)));
        const Real weight = turn * (is_polar ? 2 : 1) / (3 * nside * nside * each * each);
        Real before = 0;
        Real d = spin == 0 ? 1 : (1 + x) * (1 + x) / 4;  // Wigner's
        for (int64_t l = spin; l <= lmax; ++l) {
          squares[l] += weight * d;
          const Real next =
              l == 0 ? x
                     : ((2 * l + 1) * (l * (l + 1) * x - spin * spin) * d - (l + 1) * (l * l - spin * spin) * before) /
                           (l * ((l + 1) * (l + 1) - spin * spin));
          before = std::exchange(d, next);
        }
      }
    }
  }
  return squares;
}

}  // namespace healfft_test::reference
