// A grid of rings for a Spec.
#pragma once

#include <healfft/healfft.h>

#include <cstdint>
#include <ostream>
#include <vector>

namespace healfft_test {

// A healfft_grid with defaults and its own arrays, of which an empty one is NULL. Nothing checks their sizes.
struct Grid {
  int32_t kind = HEALFFT_GRID_LISTED;
  int64_t ring_count = 0;
  int64_t ring_length = 0;
  double phi0 = 0;
  std::vector<double> thetas = {};
  std::vector<int64_t> lengths = {};
  std::vector<double> phi0s = {};
  std::vector<int64_t> offsets = {};
  std::vector<double> weights = {};
  int64_t pixel_count = 0;
  int64_t quadrature = HEALFFT_QUADRATURE_AUTO;
  int64_t aliases = HEALFFT_ALIASES_FOLDED;
  std::vector<int64_t> mmaxes = {};

  // Rings count from 0 here, as in the library's messages.
  int64_t length_of(int64_t ring) const;
  bool operator==(const Grid&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Grid& grid);

// A grid as the C API takes it, which lasts until the program ends: a descriptor may outlive its Spec.
struct KeptGrid : healfft_grid {
  Grid fields;
};
const KeptGrid* kept(const Grid& grid);

}  // namespace healfft_test
