#include "support/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace healfft_test {
namespace {

void require_same_size(View first, View second) {
  if (first.size() != second.size()) throw std::logic_error("the arrays differ in size");
}

long double plain_product(View first, View second) {
  require_same_size(first, second);
  long double sum = 0;
  for (size_t i = 0; i < first.size(); ++i) sum += static_cast<long double>(first[i]) * second[i];
  return sum;
}

// Counts m > 0 twice. `zero_orders` lists the real parts with m = 0 in one component.
long double two_sided_product(const Shape& shape, const std::vector<int64_t>& zero_orders, View first, View second) {
  long double sum = 2 * plain_product(first, second);
  for (size_t start = 0; start < first.size(); start += shape.component_scalars()) {
    for (const int64_t i : zero_orders) sum -= plain_product(first.subspan(start + i, 2), second.subspan(start + i, 2));
  }
  return sum;
}

long double mode_product(const Spec& spec, View first, View second) {
  if (spec.is_complex()) return plain_product(first, second);
  std::vector<int64_t> zero_orders;
  if (spec.has_order_zero()) {
    for (const int64_t ring : spec.own_rings()) zero_orders.push_back(mode_scalar(spec, 0, ring, 0));
  }
  return two_sided_product({1, spec.ring_count() * spec.modes_per_ring(), 2}, zero_orders, first, second);
}

}  // namespace

Random::Random(uint64_t seed) : state_((seed + 1) * 0x9E3779B97F4A7C15U) {}

double Random::uniform(double low, double high) {
  // Knuth's 64-bit linear congruential generator; its low bits are poor, so they are dropped.
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * static_cast<double>(state_ >> 11U) * 0x1p-53;
}

int64_t Random::between(int64_t low, int64_t high) {
  return std::min(high, low + static_cast<int64_t>(uniform(0, static_cast<double>(high - low + 1))));
}

Values random_values(int64_t count, uint64_t seed, double low, double high) {
  Random random(seed);
  Values values(count);
  for (double& value : values) value = random.uniform(low, high);
  return values;
}

Values random_input(const Spec& spec, Op op, int64_t batch, uint64_t seed) {
  return random_values(batch * input_shape(spec, op).scalars(), 2 * seed + (reads_maps(op) ? 1 : 0));
}

Values random_alm(const Spec& spec, int64_t batch, uint64_t seed) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  Values alm = random_input(spec, Op::kInverse, batch, seed);
  for (size_t i = 0; i < alm.size(); ++i) {
    if (degrees[i % degrees.size()] < 0) alm[i] = 0;
  }
  return alm;
}

Values single_alm(const Spec& spec, int64_t component, int64_t l, int64_t m) {
  Values alm(coefficient_shape(spec).scalars());
  alm.at(alm_scalar(spec, component, l, m)) = 1;
  return alm;
}

View piece(View values, int64_t index, int64_t count) {
  const size_t size = values.size() / count;
  return values.subspan(index * size, size);
}

Values copy_of(View values) { return {values.begin(), values.end()}; }

Values scaled(View values, double factor) {
  Values result = copy_of(values);
  for (double& value : result) value *= factor;
  return result;
}

Values add_scaled(View first, double factor, View second) {
  require_same_size(first, second);
  Values result = copy_of(first);
  for (size_t i = 0; i < result.size(); ++i) result[i] += factor * second[i];
  return result;
}

double item_factor(int64_t index) { return (index % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(index) / 4); }

Values multiples_of(View item, int64_t batch) {
  Values result;
  result.reserve(batch * item.size());
  for (int64_t index = 0; index < batch; ++index) {
    const double factor = item_factor(index);
    for (const double value : item) result.push_back(factor * value);
  }
  return result;
}

double relative_error(View actual, View expected) {
  require_same_size(actual, expected);
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    norm += expected[i] * expected[i];
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

double max_difference(View actual, View expected) { return max_magnitude(add_scaled(actual, -1, expected)); }

double max_magnitude(View values) {
  double peak = 0;
  for (const double value : values) {
    if (std::isnan(value)) return value;
    peak = std::max(peak, std::abs(value));
  }
  return peak;
}

bool same_bits(View first, View second) {
  return first.size() == second.size() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size_bytes()) == 0);
}

bool all_finite(View values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

long double map_product(const Spec& spec, View first, View second) {
  if (spec.transform == HEALFFT_TRANSFORM_LEGENDRE) return mode_product(spec, first, second);
  return plain_product(first, second);
}

long double coefficient_product(const Spec& spec, View first, View second) {
  if (spec.transform == HEALFFT_TRANSFORM_RING_FFT) return mode_product(spec, first, second);
  if (spec.is_complex() || spec.layout == HEALFFT_ALM_REAL_PACKED) return plain_product(first, second);
  std::vector<int64_t> zero_orders;
  for (int64_t l = 0; l <= spec.lmax && spec.has_order_zero(); ++l) zero_orders.push_back(alm_scalar(spec, 0, l, 0));
  return two_sided_product(coefficient_shape(spec), zero_orders, first, second);
}

}  // namespace healfft_test
