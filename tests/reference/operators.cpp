#include "reference/operators.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "reference/interpolation.h"
#include "reference/rotation.h"
#include "reference/subset.h"
#include "support/plan.h"
#include "support/sample_grids.h"

namespace healfft_test::reference {
namespace {

std::vector<int64_t> chosen_or_range(const std::vector<int64_t>& chosen, int64_t first, int64_t last) {
  return chosen.empty() ? number_range(first, last) : chosen;
}

int64_t lowest_order(const Spec& spec) {
  if (!spec.is_complex()) return 0;
  return -spec.max_order() - (spec.transform == HEALFFT_TRANSFORM_RING_FFT ? 1 : 0);
}

// An adjoint takes the factor of the operator that it is named after.
bool is_forward(Op op) { return op == Op::kForward || op == Op::kForwardAdjoint; }

Real ring_factor(const Spec& spec, Op op, int64_t ring, const Values& ring_weights) {
  if (spec.transform != HEALFFT_TRANSFORM_RING_FFT) {
    if (!is_forward(op)) return 1;
    if (spec.grid != nullptr) return ring_of(spec, ring).weight;
    const Real weight = 1 + Real(ring_weights[std::min(ring, 4 * spec.nside - ring) - 1]);
    return weight * 4 * kPi / spec.pixel_count();
  }
  const Real length = ring_of(spec, ring).pixel_count;
  if (spec.norm == HEALFFT_NORM_ORTHO) return 1 / std::sqrt(length);
  return spec.norm == (is_forward(op) ? HEALFFT_NORM_FORWARD : HEALFFT_NORM_BACKWARD) ? 1 / length : 1;
}

void scale_rings(const Spec& spec, Op op, Modes& modes) {
  Values ring_weights(spec.grid == nullptr ? 2 * spec.nside : 0);
  if (spec.weights == HEALFFT_WEIGHTS_RING) check(healfft_ring_weights(spec.nside, ring_weights.data()));
  for (size_t r = 0; r < modes.rings.size(); ++r) {
    const Real factor = ring_factor(spec, op, modes.rings[r], ring_weights);
    for (int64_t component = 0; component < modes.components; ++component) {
      for (size_t k = 0; k < modes.orders.size(); ++k) modes.at(component, r, k) *= factor;
    }
  }
}

void drop_orders(const Spec& spec, Op op, Modes& modes) {
  if (spec.grid == nullptr || spec.transform == HEALFFT_TRANSFORM_LEGENDRE) return;
  const Grid& grid = spec.grid->fields;
  for (size_t r = 0; r < modes.rings.size(); ++r) {
    const int64_t length = grid.length_of(modes.rings[r] - 1);
    for (size_t k = 0; k < modes.orders.size(); ++k) {
      const int64_t m = std::abs(modes.orders[k]);
      Real factor = grid.mmaxes.empty() || m <= grid.mmaxes[modes.rings[r] - 1] ? 1 : 0;
      if (grid.aliases == HEALFFT_ALIASES_DROPPED && 2 * m > length) factor = 0;
      if (grid.aliases == HEALFFT_ALIASES_DROPPED && 2 * m == length && !is_forward(op)) factor /= 2;
      for (int64_t component = 0; component < modes.components; ++component) modes.at(component, r, k) *= factor;
    }
  }
}

// Q + iU, or a complex field, times exp(i s psi) at each point; towards the coefficients, its inverse.
void turn_bases(const Spec& spec, Op op, Modes& modes) {
  if (!spec.is_at_points() || spec.points->rotations.empty() || spec.spin == 0) return;
  for (size_t r = 0; r < modes.rings.size(); ++r) {
    const Real psi = spec.points->rotations.at(modes.rings[r] - 1);
    const Complex phase = std::polar(Real(1), (reads_maps(op) ? -spec.spin : spec.spin) * psi);
    for (size_t k = 0; k < modes.orders.size(); ++k) {
      Complex& u = modes.at(modes.components - 1, r, k);
      if (spec.is_complex()) {
        u *= phase;
      } else {
        Complex& q = modes.at(modes.components - 2, r, k);
        std::tie(q, u) = std::pair(phase.real() * q - phase.imag() * u, phase.imag() * q + phase.real() * u);
      }
    }
  }
}

Entries interpolated_analysis(const Spec& spec, const Modes& modes) {
  const Spec fine_spec = integration_spec(spec);
  Modes fine(fine_spec, fine_spec.own_rings(), modes.orders);
  interpolate(spec, modes, fine);
  scale_rings(fine_spec, Op::kForward, fine);
  return alm_from_modes(fine_spec, fine);
}

void interpolated_analysis_adjoint(const Spec& spec, View alm, Modes& modes) {
  const Spec fine_spec = integration_spec(spec);
  Modes fine(fine_spec, fine_spec.own_rings(), modes.orders);
  modes_from_alm(fine_spec, alm, fine);
  scale_rings(fine_spec, Op::kForwardAdjoint, fine);
  interpolate_adjoint(spec, fine, modes);
}

Values whole_transform(const Spec& spec, Op op, View input, const Sample& sample) {
  const Entries entries = evaluate(spec, op, input, sample);
  Values output(output_shape(spec, op).scalars());
  for (size_t i = 0; i < entries.positions.size(); ++i) output[entries.positions[i]] = entries.values[i];
  return output;
}

Values transform(const Spec& spec, Op op, View input);

// The wind with the potential chi and the stream function psi has the parts (Q, U) = (-v, u) along theta and phi, whose
// (E, B) are sqrt(l (l + 1)) (chi, psi) / radius. Divergence and vorticity are their Laplacians.
Values wind_transform(const Spec& spec, Op op, View input) {
  Spec plain = spec;
  plain.field = spec.field == HEALFFT_FIELD_WIND ? HEALFFT_FIELD_REAL : HEALFFT_FIELD_GRADIENT;
  const auto turned = [](View maps, double sign) {
    Values result = scaled(piece(maps, 1, 2), -sign);
    for (const double value : piece(maps, 0, 2)) result.push_back(sign * value);
    return result;
  };
  const auto rescaled = [&](Values alm) {
    const std::vector<int64_t> degrees = degrees_of_scalars(spec);
    const Real radius = spec.radius == 0 ? 1 : spec.radius;
    for (size_t i = 0; i < alm.size(); ++i) {
      const Real eigenvalue = degrees[i] * (degrees[i] + 1) / (radius * radius);
      const Real factor = std::sqrt(eigenvalue) / (spec.field == HEALFFT_FIELD_WIND ? -eigenvalue : 1);
      if (degrees[i] > 0) alm[i] = static_cast<double>(is_forward(op) ? alm[i] / factor : alm[i] * factor);
    }
    return alm;
  };
  if (reads_maps(op)) return rescaled(transform(plain, op, turned(input, 1)));
  return turned(transform(plain, op, rescaled(copy_of(input))), -1);
}

// A subset's operator is the whole one, with zeros for the input that it lacks.
Values transform(const Spec& spec, Op op, View input) {
  if (spec.is_wind()) return wind_transform(spec, op, input);
  if (!spec.has_subset()) return whole_transform(spec, op, input, {});
  Sample sample = {.rings = spec.own_rings()};
  if (reads_maps(op)) sample.orders.assign(spec.orders.begin(), spec.orders.end());
  const Values whole_input = embedded(spec, input_side(op), input);
  return own_part(spec, output_side(op), whole_transform(without_subsets(spec), op, whole_input, sample));
}

Values iterate(const Spec& spec, Op op, View input, int64_t iterations) {
  Values output = transform(spec, op, input);
  if (!is_forward(op)) return output;
  const Op back = op == Op::kForward ? Op::kInverse : Op::kInverseAdjoint;
  for (int64_t step = 0; step < iterations; ++step) {
    const Values residual = add_scaled(input, -1, transform(spec, back, output));
    output = add_scaled(output, 1, transform(spec, op, residual));
  }
  return output;
}

void apply_pixel_factors(const Spec& spec, const Call& call, Values& map) {
  if (call.pixel_factors.empty()) return;
  const size_t element_scalars = map_shape(spec).element_scalars;
  for (size_t i = 0; i < map.size(); ++i) map[i] *= call.pixel_factors[i / element_scalars % call.pixel_factors.size()];
}

void apply_l_factors(const Spec& spec, const Call& call, Values& alm) {
  if (call.l_factors.empty()) return;
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  const size_t component_scalars = coefficient_shape(spec).component_scalars();
  for (size_t i = 0; i < alm.size(); ++i) {
    if (degrees[i] < 0) continue;
    alm[i] *= call.l_factors[(i / component_scalars * (spec.lmax + 1) + degrees[i]) % call.l_factors.size()];
  }
}

Values apply_to_item(const Spec& spec, Op op, Values input, const Call& call) {
  if (op == Op::kRotate) return rotated(spec, input, call.angles);
  if (reads_maps(op) && (call.flags & HEALFFT_ZERO_UNSEEN) != 0) {
    std::replace_if(
        input.begin(), input.end(), [](double value) { return std::abs(value / HEALFFT_UNSEEN - 1) <= 1e-5; }, 0);
  }
  (reads_maps(op) ? apply_pixel_factors : apply_l_factors)(spec, call, input);
  Values output = iterate(spec, op, input, call.iterations);
  (reads_maps(op) ? apply_l_factors : apply_pixel_factors)(spec, call, output);
  return reads_maps(op) ? output : with_holes_set(spec, output, map_shape(spec).element_scalars, 0);
}

}  // namespace

Entries evaluate(const Spec& spec, Op op, View input, const Sample& sample) {
  const bool has_pixels = spec.transform != HEALFFT_TRANSFORM_LEGENDRE;
  const bool has_alm = spec.transform != HEALFFT_TRANSFORM_RING_FFT;
  Modes modes(spec, chosen_or_range(sample.rings, 1, spec.ring_count()),
              chosen_or_range(sample.orders, lowest_order(spec), spec.max_order()));
  const bool is_interpolated = is_forward(op) && interpolates(spec);
  if (reads_maps(op)) {
    (has_pixels ? modes_from_map : modes_from_array)(spec, input, modes);
    drop_orders(spec, op, modes);
    if (is_interpolated) return interpolated_analysis(spec, modes);
    scale_rings(spec, op, modes);
    turn_bases(spec, op, modes);
    return has_alm ? alm_from_modes(spec, modes) : array_from_modes(spec, modes);
  }
  if (is_interpolated) {
    interpolated_analysis_adjoint(spec, input, modes);
  } else {
    (has_alm ? modes_from_alm : modes_from_array)(spec, input, modes);
    scale_rings(spec, op, modes);
    turn_bases(spec, op, modes);
  }
  drop_orders(spec, op, modes);
  return has_pixels ? map_from_modes(spec, modes, sample.pixels_per_ring) : array_from_modes(spec, modes);
}

Values apply(const Spec& spec, Op op, View input, const Call& call) {
  Values output;
  for (int64_t item = 0; item < call.batch; ++item) {
    const Values result = apply_to_item(spec, op, copy_of(piece(input, item, call.batch)), call);
    output.insert(output.end(), result.begin(), result.end());
  }
  return (call.flags & HEALFFT_ACCUMULATE) != 0 ? add_scaled(call.initial_output, 1, output) : output;
}

}  // namespace healfft_test::reference
