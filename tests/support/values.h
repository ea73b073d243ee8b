// Seeded inputs, and arithmetic on host arrays.
#pragma once

#include <initializer_list>
#include <span>

#include "support/spec.h"

namespace healfft_test {

using View = std::span<const double>;

// The standard distributions differ between C++ libraries; these draws do not.
class Random {
 public:
  explicit Random(uint64_t seed);
  double uniform(double low, double high);
  int64_t between(int64_t low, int64_t high);  // inclusive
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int64_t>(choices.size()) - 1)];
  }

 private:
  uint64_t state_;
};

Values random_values(int64_t count, uint64_t seed, double low = -1, double high = 1);
// Ignored entries are random too.
Values random_input(const Spec& spec, Op op, int64_t batch = 1, uint64_t seed = 1);
// Ignored entries are zero, so a round trip can return these.
Values random_alm(const Spec& spec, int64_t batch = 1, uint64_t seed = 1);
Values single_alm(const Spec& spec, int64_t component, int64_t l, int64_t m);

// Piece `index` of `count` equal pieces: a batch item or a component.
View piece(View values, int64_t index, int64_t count);
Values copy_of(View values);
Values scaled(View values, double factor);
Values add_scaled(View first, double factor, View second);

// A batch whose item k is item_factor(k) times `item`: all differ, yet one reference serves them all.
double item_factor(int64_t index);
Values multiples_of(View item, int64_t batch);

// NaN if either holds a NaN.
double relative_error(View actual, View expected);
double max_difference(View actual, View expected);
double max_magnitude(View values);
bool same_bits(View first, View second);
bool all_finite(View values);

// The products under which the adjoints hold, summed over a batch.
long double map_product(const Spec& spec, View first, View second);
long double coefficient_product(const Spec& spec, View first, View second);

}  // namespace healfft_test
