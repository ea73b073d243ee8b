// What needs no plan: grids, rings, pixel numbers and the layout of coefficients.
#ifndef HEALFFT_CPP_GEOMETRY_HPP
#define HEALFFT_CPP_GEOMETRY_HPP

#include <healfft/cpp/errors.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

namespace healfft::inline api {

// healfft_grid with arrays of its own, for designated initialisers: Grid{.ring_length = 360, .thetas = thetas}.
// An empty array is NULL.
struct Grid {
  int32_t kind = HEALFFT_GRID_LISTED;
  int64_t ring_count = 0;  // 0 means the size of `thetas`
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

  // Checks the arrays' sizes. Like a std::string_view, the result points into this object.
  operator healfft_grid() const {
    healfft_grid grid = healfft_grid_of(kind, ring_count != 0 ? ring_count : std::ssize(thetas), ring_length);
    const auto checked = [&](const std::string& name, const auto& array) {
      if (!array.empty() && std::ssize(array) != grid.ring_count) {
        detail::refuse(name + " has " + std::to_string(array.size()) + " elements; the grid has " +
                       std::to_string(grid.ring_count) + " rings");
      }
      return array.empty() ? nullptr : array.data();
    };
    grid.phi0 = phi0;
    grid.thetas = checked("thetas", thetas);
    grid.lengths = checked("lengths", lengths);
    grid.phi0s = checked("phi0s", phi0s);
    grid.offsets = checked("offsets", offsets);
    grid.weights = checked("weights", weights);
    grid.pixel_count = pixel_count;
    grid.quadrature = quadrature;
    grid.aliases = aliases;
    grid.mmaxes = checked("mmaxes", mmaxes);
    return grid;
  }
};

inline int64_t grid_pixel_count(const healfft_grid& grid) {
  return detail::result_of<int64_t>(healfft_grid_pixel_count, &grid);
}
inline std::vector<healfft_ring> grid_rings(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Refuses a bad ring_count before it sizes the vector.
  std::vector<healfft_ring> rings(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, rings.data(), nullptr));
  return rings;
}
inline std::vector<double> grid_weights(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Likewise.
  std::vector<double> weights(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, nullptr, weights.data()));
  return weights;
}

inline int64_t pixel_count(int64_t nside) { return detail::result_of<int64_t>(healfft_pixel_count, nside); }
inline healfft_ring ring_info(int64_t nside, int64_t ring) {
  return detail::result_of<healfft_ring>(healfft_ring_info, nside, ring);
}
inline int64_t ring_to_nested(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_ring_to_nested, nside, pixel);
}
inline int64_t nested_to_ring(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_nested_to_ring, nside, pixel);
}
inline int64_t reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_reorder_pixel, nside, in_ordering, out_ordering, pixel);
}
inline std::vector<double> ring_weights(int64_t nside) {
  pixel_count(nside);  // Refuses a bad nside before it sizes the vector.
  std::vector<double> weights(static_cast<size_t>(2 * nside));
  check(healfft_ring_weights(nside, weights.data()));
  return weights;
}
// For temperature, then for polarisation.
inline std::vector<double> pixel_window(int64_t nside, int64_t lmax) {
  std::vector<double> windows(2 * static_cast<size_t>(std::clamp<int64_t>(lmax, 0, HEALFFT_MAX_LMAX) + 1));
  check(healfft_pixel_window(nside, lmax, windows.data()));
  return windows;
}
inline int64_t alm_count(const healfft_plan_desc& desc) { return detail::result_of<int64_t>(healfft_alm_count, &desc); }
inline int64_t alm_index(const healfft_plan_desc& desc, int64_t l, int64_t m) {
  return detail::result_of<int64_t>(healfft_alm_index, &desc, l, m);
}
inline healfft_shape array_shape(const healfft_plan_desc& desc, int32_t array) {
  return detail::result_of<healfft_shape>(healfft_array_shape, &desc, array);
}

}  // namespace healfft::inline api

#endif
