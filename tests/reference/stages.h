// The two stages as direct sums in long double: map <-> ring modes <-> a_lm, for one batch item.
#pragma once

#include "reference/harmonics.h"
#include "support/values.h"

namespace healfft_test::reference {

// Some scalars of an output, and where they are in it.
struct Entries {
  std::vector<int64_t> positions;
  Values values;

  void add(int64_t position, Real value);
  Values pick_from(View output) const;
};

// The modes of chosen rings and orders, for each map component.
class Modes {
 public:
  Modes(const Spec& spec, std::vector<int64_t> chosen_rings, std::vector<int64_t> chosen_orders);

  Complex& at(int64_t component, size_t ring, size_t order) { return values_[index(component, ring, order)]; }
  const Complex& at(int64_t component, size_t ring, size_t order) const {
    return values_[index(component, ring, order)];
  }

  const int64_t components;
  const std::vector<int64_t> rings;
  const std::vector<int64_t> orders;

 private:
  size_t index(int64_t component, size_t ring, size_t order) const {
    return (component * rings.size() + ring) * orders.size() + order;
  }

  std::vector<Complex> values_;
};

void modes_from_map(const Spec& spec, View map, Modes& modes);
void modes_from_array(const Spec& spec, View array, Modes& modes);
void modes_from_alm(const Spec& spec, View alm, Modes& modes);

// Needs consecutive orders. Takes up to `pixels_per_ring` evenly spread pixels of each ring.
Entries map_from_modes(const Spec& spec, const Modes& modes, int64_t pixels_per_ring);
Entries array_from_modes(const Spec& spec, const Modes& modes);
Entries alm_from_modes(const Spec& spec, const Modes& modes);

}  // namespace healfft_test::reference
