#include <algorithm>
#include <utility>

#include "reference/stages.h"

namespace healfft_test::reference {
namespace {

// Where a ring's pixels are in a map's Values.
class PixelPositions {
 public:
  explicit PixelPositions(const Spec& spec) : shape_(map_shape(spec)) {
    if (spec.ordering != HEALFFT_ORDER_RING) numbers_ = pixel_numbers(spec.nside, spec.ordering);
  }

  int64_t operator()(int64_t component, int64_t ring_pixel) const {
    const int64_t pixel = numbers_.empty() ? ring_pixel : numbers_[ring_pixel];
    return component * shape_.component_scalars() + pixel * shape_.element_scalars;
  }

 private:
  Shape shape_;
  std::vector<int64_t> numbers_;
};

// exp(i m angle), with the rounding error of the product put back.
Complex turn(int64_t m, Real angle) {
  const Real product = m * angle;
  return std::polar(Real(1), product) * std::polar(Real(1), std::fma(Real(m), angle, -product));
}

// exp(i m phi_pixel). Whole and half pixels are reduced in integers, so a large m costs no digits.
Complex phase(const Spec& spec, const Ring& ring, int64_t m, int64_t pixel) {
  const Real phi0 = spec.phase == HEALFFT_PHASE_MERIDIAN ? ring.phi0 : 0;
  const bool is_shifted = phi0 == kPi / ring.pixel_count;
  const int64_t half_steps = m * (2 * pixel + (is_shifted ? 1 : 0)) % (2 * ring.pixel_count);
  const Complex on_pixels = std::polar(Real(1), kPi * half_steps / ring.pixel_count);
  return is_shifted || phi0 == 0 || m == 0 ? on_pixels : on_pixels * turn(m, phi0);
}

// The sum of terms[k] z^k by Horner's rule, which errs by about 1e-19 times the count.
Complex polynomial(const std::vector<Complex>& terms, Complex z) {
  Real real = 0;
  Real imaginary = 0;
  for (size_t k = terms.size(); k-- > 0;) {
    const Real next_real = real * z.real() + (terms[k].real() - imaginary * z.imag());
    imaginary = real * z.imag() + (terms[k].imag() + imaginary * z.real());
    real = next_real;
  }
  return {real, imaginary};
}

}  // namespace

void Entries::add(int64_t position, Real value) {
  positions.push_back(position);
  values.push_back(static_cast<double>(value));
}

Values Entries::pick_from(View output) const {
  Values picked;
  picked.reserve(positions.size());
  for (const int64_t position : positions) picked.push_back(output[position]);
  return picked;
}

Modes::Modes(const Spec& spec, std::vector<int64_t> chosen_rings, std::vector<int64_t> chosen_orders)
    : components(map_shape(spec).components),
      rings(std::move(chosen_rings)),
      orders(std::move(chosen_orders)),
      values_(components * rings.size() * orders.size()) {}

void modes_from_map(const Spec& spec, View map, Modes& modes) {
  const PixelPositions position_of(spec);
  std::vector<Complex> pixels;
  for (size_t r = 0; r < modes.rings.size(); ++r) {
    const Ring ring = ring_of(spec, modes.rings[r]);
    pixels.resize(ring.pixel_count);
    for (int64_t component = 0; component < modes.components; ++component) {
      for (int64_t j = 0; j < ring.pixel_count; ++j) {
        const int64_t position = position_of(component, ring.first_pixel + j);
        pixels[j] = {map[position], spec.is_complex() ? map[position + 1] : 0};
      }
      for (size_t k = 0; k < modes.orders.size(); ++k) {
        const int64_t m = modes.orders[k];
        const Complex step = std::polar(Real(1), -2 * kPi * (m % ring.pixel_count) / ring.pixel_count);
        modes.at(component, r, k) = phase(spec, ring, -m, 0) * polynomial(pixels, step);
      }
    }
  }
}

Entries map_from_modes(const Spec& spec, const Modes& modes, int64_t pixels_per_ring) {
  const PixelPositions position_of(spec);
  Entries map;
  std::vector<Complex> terms(modes.orders.size());
  for (size_t r = 0; r < modes.rings.size(); ++r) {
    const Ring ring = ring_of(spec, modes.rings[r]);
    const int64_t count = std::min(pixels_per_ring, ring.pixel_count);
    for (int64_t component = 0; component < modes.components; ++component) {
      for (size_t k = 0; k < terms.size(); ++k) {
        terms[k] = modes.at(component, r, k) * Real(spec.is_complex() || modes.orders[k] == 0 ? 1 : 2);
      }
      for (int64_t sample = 0; sample < count; ++sample) {
        const int64_t j = sample * (ring.pixel_count - 1) / std::max<int64_t>(count - 1, 1);
        const Complex value = phase(spec, ring, modes.orders.front(), j) * polynomial(terms, phase(spec, ring, 1, j));
        const int64_t position = position_of(component, ring.first_pixel + j);
        map.add(position, value.real());
        if (spec.is_complex()) map.add(position + 1, value.imag());
      }
    }
  }
  return map;
}

void modes_from_array(const Spec& spec, View array, Modes& modes) {
  for (int64_t component = 0; component < modes.components; ++component) {
    for (size_t r = 0; r < modes.rings.size(); ++r) {
      for (size_t k = 0; k < modes.orders.size(); ++k) {
        const int64_t position = mode_scalar(spec, component, modes.rings[r], modes.orders[k]);
        modes.at(component, r, k) = {array[position], array[position + 1]};
      }
    }
  }
}

Entries array_from_modes(const Spec& spec, const Modes& modes) {
  Entries array;
  for (int64_t component = 0; component < modes.components; ++component) {
    for (size_t r = 0; r < modes.rings.size(); ++r) {
      for (size_t k = 0; k < modes.orders.size(); ++k) {
        const int64_t position = mode_scalar(spec, component, modes.rings[r], modes.orders[k]);
        array.add(position, modes.at(component, r, k).real());
        array.add(position + 1, modes.at(component, r, k).imag());
      }
    }
  }
  return array;
}

}  // namespace healfft_test::reference
