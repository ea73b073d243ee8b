#include "reference/spectra.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "reference/grid.h"
#include "reference/subset.h"

namespace healfft_test::reference {
namespace {

using Coefficient = std::complex<Real>;
using Matrix = std::array<std::array<Real, 3>, 3>;

bool is_real(const Spec& spec, int64_t m) { return m == 0 && !spec.is_complex(); }
Real packing(const Spec& spec) { return spec.layout == HEALFFT_ALM_REAL_PACKED ? std::numbers::sqrt2_v<Real> : 1; }

// For any |m| <= mmax, stored or not.
Coefficient read(const Spec& spec, View alm, int64_t component, int64_t l, int64_t m) {
  if (l < first_degree(spec, component, m)) return 0;
  if (m < 0 && !spec.is_complex()) return Real(m % 2 == 0 ? 1 : -1) * conj(read(spec, alm, component, l, -m));
  const int64_t i = alm_scalar(spec, component, l, m);
  return is_real(spec, m) ? alm[i] : Coefficient(alm[i], alm[i + 1]) / packing(spec);
}

Values alm2cl(const Spec& spec, View alm, View other) {
  Values spectra;
  for (const auto& [i, j] : spectrum_pairs(spec)) {
    for (int64_t l = 0; l <= spec.lmax; ++l) {
      Real sum = 0;
      const int64_t top = std::min(l, spec.max_order());
      for (int64_t m = -top; m <= top; ++m) sum += real(read(spec, alm, i, l, m) * conj(read(spec, other, j, l, m)));
      spectra.push_back(static_cast<double>(sum / (2 * l + 1)));
    }
  }
  return spectra;
}

Values almxfl(const Spec& spec, View alm, View fl) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  const int64_t component_scalars = coefficient_shape(spec).component_scalars();
  Values filtered(alm.size());
  for (int64_t i = 0; i < std::ssize(alm); ++i) {
    if (degrees[i] >= 0) filtered[i] = alm[i] * fl[(i / component_scalars * (spec.lmax + 1) + degrees[i]) % fl.size()];
  }
  return filtered;
}

Values gauss_beam(const Spec& spec, Real fwhm) {
  const Real sigma = fwhm / std::sqrt(8 * std::numbers::ln2_v<Real>);
  Values beam;
  for (int64_t component = 0; component < coefficient_shape(spec).components; ++component) {
    const int64_t spin = first_degree(spec, component, 0);
    for (int64_t l = 0; l <= spec.lmax; ++l) {
      beam.push_back(static_cast<double>(std::exp((spin * spin - l * (l + 1)) * sigma * sigma / 2)));
    }
  }
  return beam;
}

Coefficient normal_pair(uint64_t seed, uint64_t item, int64_t label, int64_t l, int64_t m) {
  const auto word = [](uint64_t value) { return static_cast<uint32_t>(value); };
  const auto words =
      philox({word(l + (label << 24)), word(m), word(item), word(item >> 32)}, {word(seed), word(seed >> 32)});
  const auto uniform = [](uint64_t low, uint64_t high) {
    return static_cast<Real>((low + (high << 32)) >> 11) * 0x1p-53L;
  };
  return std::polar(std::sqrt(-2 * std::log(1 - uniform(words[0], words[1]))), 2 * kPi * uniform(words[2], words[3]));
}

Matrix cholesky(const Spec& spec, View cl, int64_t l) {
  Matrix factor{};
  const ComponentPairs pairs = spectrum_pairs(spec);
  for (size_t k = 0; k < pairs.size(); ++k) factor.at(pairs[k].second).at(pairs[k].first) = cl[k * (spec.lmax + 1) + l];
  for (int64_t i = 0; i < coefficient_shape(spec).components; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      for (int64_t k = 0; k < j; ++k) factor[i][j] -= factor[i][k] * factor[j][k];
      factor[i][j] = i == j ? std::sqrt(factor[i][j]) : factor[i][j] / factor[j][j];
    }
  }
  return factor;
}

Values synalm(const Spec& spec, View cl, uint64_t seed, uint64_t item) {
  const Shape shape = coefficient_shape(spec);
  const int64_t first_label = spec.spin != 0 && !spec.is_complex() && spec.field != HEALFFT_FIELD_TQU ? 1 : 0;
  Values alm(shape.scalars());
  for (int64_t l = 0; l <= spec.lmax; ++l) {
    const Matrix factor = cholesky(spec, cl, l);
    const int64_t top = std::min(l, spec.max_order());
    for (int64_t m = spec.is_complex() ? -top : 0; m <= top; ++m) {
      std::array<Coefficient, 3> normals;
      for (int64_t i = 0; i < shape.components && l >= first_degree(spec, i, m); ++i) {
        normals[i] = normal_pair(seed, item, first_label + i, l, m);
        Coefficient value = 0;
        for (int64_t j = 0; j <= i; ++j) value += factor[i][j] * normals[j];
        const int64_t at = alm_scalar(spec, i, l, m);
        if (!is_real(spec, m)) value *= packing(spec) / std::numbers::sqrt2_v<Real>;
        alm[at] = static_cast<double>(value.real());
        if (!is_real(spec, m)) alm[at + 1] = static_cast<double>(value.imag());
      }
    }
  }
  return alm;
}

// `pixels` are ascending, and the standard searches return the first of a tie.
template <class ValueOf>
double statistic_of(int32_t statistic, const std::vector<int64_t>& pixels, ValueOf value_of) {
  const bool squares = statistic == HEALFFT_REDUCE_SUM_OF_SQUARES;
  Real sum = 0;
  for (const int64_t pixel : pixels) sum += std::pow(Real{value_of(pixel)}, squares ? 2 : 1);
  if (statistic == HEALFFT_REDUCE_SUM || squares) return static_cast<double>(sum);
  if (statistic == HEALFFT_REDUCE_COUNT) return static_cast<double>(pixels.size());
  const bool wants_pixel = statistic == HEALFFT_REDUCE_ARGMIN || statistic == HEALFFT_REDUCE_ARGMAX;
  if (pixels.empty()) return wants_pixel ? -1 : HEALFFT_UNSEEN;
  if (statistic == HEALFFT_REDUCE_MEAN) return static_cast<double>(sum / pixels.size());
  const int64_t best = statistic == HEALFFT_REDUCE_MIN || statistic == HEALFFT_REDUCE_ARGMIN
                           ? *std::ranges::min_element(pixels, {}, value_of)
                           : *std::ranges::max_element(pixels, {}, value_of);
  return wants_pixel ? static_cast<double>(best) : value_of(best);
}

Values ring_reduce(const Spec& spec, View maps, const SpectraCall& call) {
  const int64_t component_pixels = spec.pixel_count();
  std::vector<int64_t> numbers(component_pixels);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (spec.ordering != HEALFFT_ORDER_RING) numbers = pixel_numbers(spec.nside, spec.ordering);
  Values results;
  for (int64_t field = 0; field < call.output_shape(spec).components; ++field) {
    const auto value_of = [&](int64_t pixel) {
      return maps[spec.is_complex() ? 2 * pixel + field : field * component_pixels + pixel];
    };
    auto next = numbers.begin();
    for (const int64_t ring : spec.own_rings()) {
      if (spec.grid != nullptr) next = numbers.begin() + ring_of(spec, ring).first_pixel;
      std::vector<int64_t> pixels(next, next + ring_of(spec, ring).pixel_count);
      next += std::ssize(pixels);
      std::ranges::sort(pixels);
      if (call.skip_unseen != 0) {
        std::erase_if(pixels, [&](int64_t pixel) { return std::abs(value_of(pixel) / HEALFFT_UNSEEN - 1) <= 1e-5; });
      }
      results.push_back(statistic_of(call.statistic, pixels, value_of));
    }
  }
  return results;
}

Values item_result(const Spec& spec, const SpectraCall& call, int64_t item) {
  if (call.function == Function::kGaussBeam) return gauss_beam(spec, call.fwhm);
  const View input = piece(call.input, item % call.input_items(), call.input_items());
  const Spec whole = without_subsets(spec);
  constexpr Side kSide = Side::kCoefficients;
  switch (call.function) {
    case Function::kAlm2cl: {
      const View other = call.second.empty() ? input : piece(call.second, item, call.call.batch);
      return alm2cl(whole, embedded(spec, kSide, input), embedded(spec, kSide, other));
    }
    case Function::kAlmxfl:
      return almxfl(spec, input, call.second);
    case Function::kSynalm:
      return own_part(spec, kSide,
                      synalm(whole, input, call.draw.seed, static_cast<uint64_t>(call.draw.first_item) + item));
    default:
      return ring_reduce(spec, input, call);
  }
}

}  // namespace

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const uint64_t even = counter[0] * uint64_t{0xD2511F53};
    const uint64_t odd = counter[2] * uint64_t{0xCD9E8D57};
    counter = {static_cast<uint32_t>(odd >> 32) ^ counter[1] ^ key[0], static_cast<uint32_t>(odd),
               static_cast<uint32_t>(even >> 32) ^ counter[3] ^ key[1], static_cast<uint32_t>(even)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return counter;
}

Values result_of(const Spec& spec, const SpectraCall& call) {
  Values results;
  for (int64_t item = 0; item < call.call.batch; ++item) {
    const Values one = item_result(spec, call, item);
    results.insert(results.end(), one.begin(), one.end());
  }
  return (call.call.flags & HEALFFT_ACCUMULATE) != 0 ? add_scaled(results, 1, call.call.initial_output) : results;
}

}  // namespace healfft_test::reference
