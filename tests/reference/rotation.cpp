#include "reference/rotation.h"

#include <cmath>

#include "reference/harmonics.h"

namespace healfft_test::reference {
namespace {

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Rodrigues's formula.
Vector turn(const Vector& vector, const Vector& axis, Real angle) {
  const Vector across = mix(std::cos(angle), vector, std::sin(angle), cross(axis, vector));
  return mix(1, across, (1 - std::cos(angle)) * dot(axis, vector), axis);
}

Real parity(int64_t n) { return n % 2 == 0 ? 1 : -1; }

Real packing_factor(const Spec& spec, int64_t m) {
  return spec.layout == HEALFFT_ALM_REAL_PACKED && m != 0 ? std::numbers::sqrt2_v<Real> : 1;
}

// For either sign of m.
Complex coefficient(const Spec& spec, View alm, int64_t component, int64_t l, int64_t m) {
  if (m < 0 && !spec.is_complex()) return parity(m) * std::conj(coefficient(spec, alm, component, l, -m));
  const int64_t at = alm_scalar(spec, component, l, m);
  return Complex(alm[at], m != 0 || spec.is_complex() ? alm[at + 1] : 0) / packing_factor(spec, m);
}

// d^l_mn(theta) for each l.
Column wigner_d(int64_t lmax, int64_t m, int64_t n, Real theta) {
  const Ring ring{0, 1, 0, std::cos(theta), std::sin(theta / 2), std::cos(theta / 2)};
  Column column(lmax + 1);
  Harmonics(lmax, m, -n).add_projection(ring, parity(n), column);
  for (int64_t l = 0; l <= lmax; ++l) column[l] /= std::sqrt((2 * l + 1) / (4 * kPi));
  return column;
}

}  // namespace

Real dot(const Vector& first, const Vector& second) {
  return first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
}

Real distance(const Vector& first, const Vector& second) {
  const Vector difference = mix(1, first, -1, second);
  return std::sqrt(dot(difference, difference));
}

Vector mix(Real first_factor, const Vector& first, Real second_factor, const Vector& second) {
  Vector sum{};
  for (size_t i = 0; i < sum.size(); ++i) sum[i] = first_factor * first[i] + second_factor * second[i];
  return sum;
}

Frame Frame::at(Real theta, Real phi) {
  return Frame{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}.turned({0, 1, 0}, theta).turned({0, 0, 1}, phi);
}

Frame Frame::turned(const Vector& axis, Real angle) const {
  return {turn(out, axis, angle), turn(south, axis, angle), turn(east, axis, angle)};
}

Frame Frame::deflected(Real along_theta, Real along_phi) const {
  const Real length = std::hypot(along_theta, along_phi);
  if (length == 0) return *this;
  return turned(cross(out, mix(along_theta / length, south, along_phi / length, east)), length);
}

Real Frame::theta() const { return std::atan2(std::hypot(out[0], out[1]), out[2]); }
Real Frame::phi() const { return std::atan2(out[1], out[0]); }

std::vector<Frame> pixel_frames(const Spec& spec) {
  std::vector<Frame> frames(spec.pixel_count());
  const bool by_ring = spec.ordering == HEALFFT_ORDER_RING;
  const std::vector<int64_t> numbers = by_ring ? std::vector<int64_t>{} : pixel_numbers(spec.nside, spec.ordering);
  int64_t next = 0;
  for (const int64_t number : spec.own_rings()) {
    const Ring ring = ring_of(spec, number);
    const Real theta = 2 * std::atan2(ring.sin_half_theta, ring.cos_half_theta);
    for (int64_t k = 0; k < ring.pixel_count; ++k) {
      const int64_t pixel = spec.rings.empty() ? ring.first_pixel + k : next++;
      frames.at(by_ring ? pixel : numbers[pixel]) = Frame::at(theta, ring.phi(k));
    }
  }
  return frames;
}

PointList rotated(const PointList& points, const EulerAngles& angles) {
  PointList result;
  for (int64_t i = 0; i < points.size(); ++i) {
    const Frame frame = Frame::at(points.positions[2 * i], points.positions[2 * i + 1])
                            .turned({0, 0, 1}, angles.psi)
                            .turned({0, 1, 0}, angles.theta)
                            .turned({0, 0, 1}, angles.phi);
    result.add(static_cast<double>(frame.theta()), static_cast<double>(frame.phi()));
  }
  return result;
}

Values rotated(const Spec& spec, View alm, const EulerAngles& angles) {
  Values result(alm.size());
  const int64_t components = coefficient_shape(spec).components;
  for (const int64_t m : spec.own_orders()) {
    std::vector<Column> sums(components, Column(spec.lmax + 1));
    for (int64_t n = -spec.lmax; n <= spec.lmax; ++n) {
      const Column d = wigner_d(spec.lmax, m, n, angles.theta);
      const Complex phase = std::polar(Real(1), -m * Real(angles.phi)) * std::polar(Real(1), -n * Real(angles.psi));
      for (int64_t c = 0; c < components; ++c) {
        for (int64_t l = first_degree(spec, c, n); l <= spec.lmax; ++l) {
          sums[c][l] += phase * d[l] * coefficient(spec, alm, c, l, n);
        }
      }
    }
    for (int64_t c = 0; c < components; ++c) {
      for (int64_t l = first_degree(spec, c, m); l <= spec.lmax; ++l) {
        const int64_t at = alm_scalar(spec, c, l, m);
        const Complex value = packing_factor(spec, m) * sums[c][l];
        result[at] = static_cast<double>(value.real());
        if (m != 0 || spec.is_complex()) result[at + 1] = static_cast<double>(value.imag());
      }
    }
  }
  return result;
}

}  // namespace healfft_test::reference
