// A grid's description after checking, with a value for each ring where the caller may give one for all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "healfft/healfft.h"

namespace healfft::core {

struct GridSpec {
  int32_t kind = HEALFFT_GRID_LISTED;
  std::vector<double> thetas;  // empty unless it is LISTED
  std::vector<int32_t> lengths;
  std::vector<double> phi0s;
  std::vector<int64_t> offsets;
  std::vector<double> weights;  // empty: those of its kind, if any
  int64_t pixels = 0;
  int32_t quadrature = HEALFFT_QUADRATURE_AUTO;
  bool drops_aliases = false;
  std::vector<int32_t> mmaxes;  // empty: no ring has a limit of its own

  int32_t ring_count() const { return static_cast<int32_t>(lengths.size()); }
  bool has_one_length() const { return std::ranges::count(lengths, lengths.front()) == ring_count(); }
  bool has_weights() const { return kind != HEALFFT_GRID_LISTED || !weights.empty(); }
};

}  // namespace healfft::core
