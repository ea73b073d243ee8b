#include "support/spectra_call.h"

#include <cmath>

#include "support/values.h"

namespace healfft_test {
namespace {

Shape spectra_shape(const Spec& spec) { return {std::ssize(spectrum_pairs(spec)), spec.lmax + 1, 1}; }

// So that both precisions store it exactly.
Values random_floats(int64_t count, uint64_t seed) {
  Values values = random_values(count, seed);
  for (double& value : values) value = std::ldexp(std::round(std::ldexp(value, 23)), -23);
  return values;
}

}  // namespace

ComponentPairs spectrum_pairs(const Spec& spec) {
  const int64_t components = coefficient_shape(spec).components;
  if (components == 1) return {{0, 0}};
  if (components == 2) return {{0, 0}, {1, 1}, {0, 1}};
  return {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {0, 2}};
}

Shape SpectraCall::input_shape(const Spec& spec) const {
  if (function == Function::kRingReduce) return map_shape(spec);
  return function == Function::kSynalm ? spectra_shape(spec) : coefficient_shape(spec);
}

Shape SpectraCall::output_shape(const Spec& spec) const {
  if (function == Function::kAlm2cl) return spectra_shape(spec);
  if (function == Function::kGaussBeam) return {coefficient_shape(spec).components, spec.lmax + 1, 1};
  if (function != Function::kRingReduce) return coefficient_shape(spec);
  return {map_shape(spec).scalars() / spec.pixel_count(), spec.ring_count(), 1};
}

int64_t SpectraCall::input_items() const {
  if (function == Function::kGaussBeam) return 0;
  return function == Function::kSynalm && draw.spectra_per_item == 0 ? 1 : call.batch;
}

bool SpectraCall::gives_integers() const {
  return statistic == HEALFFT_REDUCE_COUNT || statistic == HEALFFT_REDUCE_ARGMIN || statistic == HEALFFT_REDUCE_ARGMAX;
}

std::ostream& operator<<(std::ostream& out, const SpectraCall& call) {
  constexpr std::array kNames = {"alm2cl", "almxfl", "gauss_beam", "synalm", "ring_reduce"};
  return out << kNames.at(static_cast<size_t>(call.function)) << ' ' << call.call << ", " << call.second.size()
             << " second values, in place " << call.in_place << ", statistic " << call.statistic << ", skip "
             << call.skip_unseen;
}

Values random_spectra(const Spec& spec, int64_t sets, uint64_t seed) {
  const ComponentPairs pairs = spectrum_pairs(spec);
  const int64_t degrees = spec.lmax + 1;
  Values spectra(sets * pairs.size() * degrees);
  Random random(seed);
  for (int64_t set = 0; set < sets; ++set) {
    for (int64_t l = 0; l < degrees; ++l) {
      const std::array sigma = {random.uniform(1, 2), random.uniform(0.5, 1), random.uniform(0.2, 0.5)};
      for (int64_t k = 0; k < std::ssize(pairs); ++k) {
        const auto [i, j] = pairs[k];
        const double correlation = i == j ? 1 : random.uniform(0.2, 0.45) * random.pick({-1, 1});
        spectra[(set * std::ssize(pairs) + k) * degrees + l] = correlation * sigma.at(i) * sigma.at(j);
      }
    }
  }
  return spectra;
}

SpectraCall random_call(const Spec& spec, Function function, const Call& call, uint64_t seed) {
  SpectraCall made{.function = function, .call = call};
  made.draw.seed = seed * 0x9E3779B97F4A7C15U;
  made.input = function == Function::kSynalm
                   ? random_spectra(spec, 1, seed)
                   : random_floats(made.input_items() * made.input_shape(spec).scalars(), seed);
  if (function == Function::kAlm2cl || function == Function::kAlmxfl) {
    const std::vector<int64_t> degrees = degrees_of_scalars(spec);
    for (size_t i = 0; i < made.input.size(); ++i) {
      if (degrees[i % degrees.size()] < 0) made.input[i] = NAN;
    }
  }
  if (function == Function::kAlmxfl) {
    const bool each = (call.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0;
    made.second = random_values((spec.lmax + 1) * (each ? coefficient_shape(spec).components : 1), seed + 100);
  }
  if ((call.flags & HEALFFT_ACCUMULATE) != 0) {
    made.call.initial_output = random_floats(call.batch * made.output_shape(spec).scalars(), seed + 200);
  }
  return made;
}

}  // namespace healfft_test
