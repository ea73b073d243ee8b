// The shapes of a caller's arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/base/alm_layout.hpp"
#include "src/base/plan_spec.hpp"

namespace healfft::core {

// One batch item.
struct ItemShape {
  int32_t components = 1;
  int64_t component_elements = 0;
  int32_t reals_per_element = 1;
  int64_t rows = 0;  // if a component has two axes

  int64_t elements() const { return components * component_elements; }
  int64_t component_reals() const { return component_elements * reals_per_element; }
  int64_t reals() const { return elements() * reals_per_element; }
  int64_t bytes(Precision precision) const { return reals() * static_cast<int64_t>(real_bytes(precision)); }

  // Elements from one item to the next, where a call's 0 means packed.
  int64_t stride(int64_t given) const { return given == 0 ? elements() : given; }
};

struct Shapes {
  Shapes(const PlanSpec& spec, const AlmLayout& layout);

  ItemShape map;
  ItemShape modes;
  ItemShape alm;
  ItemShape forward_input;  // each is one of those three
  ItemShape forward_output;
  ItemShape spectra;  // doubles, like the next
  ItemShape beam;
  ItemShape ring_statistics;  // doubles or 64-bit integers
  ItemShape weight_table;     // doubles
};

}  // namespace healfft::core
