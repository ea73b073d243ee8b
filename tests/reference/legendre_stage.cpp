#include <algorithm>
#include <array>

#include "reference/stages.h"

namespace healfft_test::reference {
namespace {

// Every field is a sum of these: mix the coefficient components, sum over l with one spin, and share the result out.
struct Channel {
  int64_t spin;
  std::array<Complex, 3> from_coefficients;
  std::array<Complex, 3> to_maps;
};

// Q +- iU has coefficients -(E +- iB) and spin +-s. A gradient has no B, so that entry is never read.
std::vector<Channel> channels_of(const Spec& spec) {
  const Complex i(0, 1);
  const Complex half = 0.5L;
  const Complex signed_half = spec.spin % 2 == 0 ? half : -half;
  if (spec.field == HEALFFT_FIELD_TQU) {
    return {{0, {1}, {1}}, {2, {0, 1, i}, {0, -half, i * half}}, {-2, {0, 1, -i}, {0, -half, -i * half}}};
  }
  if (spec.is_complex() || spec.spin == 0) return {{spec.spin, {1}, {1}}};
  return {{spec.spin, {1, i}, {-half, i * half}}, {-spec.spin, {1, -i}, {-signed_half, -i * signed_half}}};
}

bool has_imaginary_part(const Spec& spec, int64_t m) { return m != 0 || spec.is_complex(); }

Real packing_factor(const Spec& spec, int64_t m) {
  return spec.layout == HEALFFT_ALM_REAL_PACKED && m != 0 ? std::numbers::sqrt2_v<Real> : 1;
}

Column mixed_column(const Spec& spec, View alm, const Channel& channel, int64_t m) {
  Column column(spec.lmax + 1);
  const Shape shape = coefficient_shape(spec);
  for (int64_t component = 0; component < shape.components; ++component) {
    const Complex factor = channel.from_coefficients.at(component) / packing_factor(spec, m);
    if (factor == Complex(0)) continue;
    const View part = piece(alm, component, shape.components);
    for (int64_t l = first_degree(spec, component, m); l <= spec.lmax; ++l) {
      const int64_t position = alm_scalar(spec, 0, l, m);
      column[l] += factor * Complex(part[position], has_imaginary_part(spec, m) ? part[position + 1] : 0);
    }
  }
  return column;
}

std::vector<Ring> rings_of(const Spec& spec, const Modes& modes) {
  std::vector<Ring> rings;
  rings.reserve(modes.rings.size());
  for (const int64_t ring : modes.rings) rings.push_back(ring_of(spec, ring));
  return rings;
}

Column projected_column(const Spec& spec, const Modes& modes, const std::vector<Ring>& rings, const Channel& channel,
                        size_t order) {
  const Harmonics harmonics(spec.lmax, modes.orders[order], channel.spin);
  Column column(spec.lmax + 1);
  for (size_t r = 0; r < rings.size(); ++r) {
    Complex mode = 0;
    for (int64_t c = 0; c < modes.components; ++c) mode += std::conj(channel.to_maps.at(c)) * modes.at(c, r, order);
    harmonics.add_projection(rings[r], mode, column);
  }
  return column;
}

}  // namespace

void modes_from_alm(const Spec& spec, View alm, Modes& modes) {
  const std::vector<Ring> rings = rings_of(spec, modes);
  for (const Channel& channel : channels_of(spec)) {
    for (size_t k = 0; k < modes.orders.size(); ++k) {
      const Column column = mixed_column(spec, alm, channel, modes.orders[k]);
      if (std::all_of(column.begin(), column.end(), [](Complex value) { return value == Complex(0); })) continue;
      const Harmonics harmonics(spec.lmax, modes.orders[k], channel.spin);
      for (size_t r = 0; r < rings.size(); ++r) {
        const Complex sum = harmonics.sum(rings[r], column);
        for (int64_t c = 0; c < modes.components; ++c) modes.at(c, r, k) += channel.to_maps.at(c) * sum;
      }
    }
  }
}

Entries alm_from_modes(const Spec& spec, const Modes& modes) {
  const std::vector<Ring> rings = rings_of(spec, modes);
  const int64_t components = coefficient_shape(spec).components;
  Entries alm;
  for (size_t k = 0; k < modes.orders.size(); ++k) {
    const int64_t m = modes.orders[k];
    std::vector<Column> sums(components, Column(spec.lmax + 1));
    for (const Channel& channel : channels_of(spec)) {
      const Column column = projected_column(spec, modes, rings, channel, k);
      for (int64_t c = 0; c < components; ++c) {
        const Complex factor = std::conj(channel.from_coefficients.at(c)) * packing_factor(spec, m);
        for (int64_t l = std::abs(m); l <= spec.lmax; ++l) sums[c][l] += factor * column[l];
      }
    }
    for (int64_t c = 0; c < components; ++c) {
      for (int64_t l = first_degree(spec, c, m); l <= spec.lmax; ++l) {
        const int64_t position = alm_scalar(spec, c, l, m);
        alm.add(position, sums[c][l].real());
        if (has_imaginary_part(spec, m)) alm.add(position + 1, sums[c][l].imag());
      }
    }
  }
  return alm;
}

}  // namespace healfft_test::reference
